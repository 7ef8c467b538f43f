// Brings a correction into a notebook that the browser has stored, and keeps the student's cells.
// The site marks each cell with a digest of its text, and each notebook with a version.

const sourceOf = (cell) => [cell.source].flat().join("");

async function digestOf(text) {
  const bytes = await crypto.subtle.digest("SHA-256", new TextEncoder().encode(text));
  const digits = [...new Uint8Array(bytes)].map((byte) => byte.toString(16).padStart(2, "0"));
  return digits.join("").slice(0, 12);
}

async function isTheStudents(cell) {
  return cell.metadata?.course_digest !== (await digestOf(sourceOf(cell)));
}

async function holdsWork(notebook) {
  return (await Promise.all(notebook.cells.map(isTheStudents))).includes(true);
}

// What stands in the place of one cell of the new version
async function cellsFor(fresh, mine) {
  if (!mine) return [fresh];
  const kept = { ...mine, metadata: { ...mine.metadata, ...fresh.metadata } };
  if (sourceOf(mine) === sourceOf(fresh)) return [kept];
  if (!(await isTheStudents(mine))) return [fresh];
  const startedFrom = mine.metadata?.course_digest;
  if (fresh.metadata.nbgrader?.solution || startedFrom === fresh.metadata.course_digest) return [kept];
  // A notebook from an older site has no digests. Its text is most likely the old task.
  if (!startedFrom && fresh.cell_type === "markdown") return [fresh];
  return [fresh, { ...mine, id: crypto.randomUUID(), metadata: {} }];
}

async function merged(fresh, mine) {
  const freshIds = new Set(fresh.cells.map((cell) => cell.id));
  const mineById = new Map();
  const addedAfter = new Map([[null, []]]);
  let previous = null;
  for (const cell of mine.cells) {
    if (freshIds.has(cell.id) && !mineById.has(cell.id)) {
      mineById.set(cell.id, cell);
      previous = cell.id;
      addedAfter.set(previous, []);
    } else if (await isTheStudents(cell)) {
      addedAfter.get(previous).push(cell);
    }
  }
  const cells = [...addedAfter.get(null)];
  for (const cell of fresh.cells) {
    cells.push(...(await cellsFor(cell, mineById.get(cell.id))), ...(addedAfter.get(cell.id) ?? []));
  }
  return { ...fresh, cells };
}

async function correct(path) {
  const stored = await (await course.storage()).getItem(path);
  const mine = stored?.content;
  if (!Array.isArray(mine?.cells)) return;
  const response = await fetch(new URL(`../files/${encodeURI(path)}`, location.href));
  if (!response.ok) return; // It is the student's own notebook.
  const fresh = await response.json();
  if (mine.metadata?.course_version === fresh.metadata.course_version) return;
  const freshIds = new Set(fresh.cells.map((cell) => cell.id));
  const hasWork = await holdsWork(mine);
  if (hasWork && !mine.cells.some((cell) => freshIds.has(cell.id))) {
    course.tell(`${path} is not the course's present version. Rename it to see that version.`);
    return;
  }
  const content = await merged(fresh, mine);
  const textOf = (notebook) => JSON.stringify(notebook.cells.map(sourceOf));
  if (hasWork && textOf(content) !== textOf(mine)) {
    const copy = await course.keepCopy(stored);
    course.tell(`${path} has been corrected. Your answers are kept. Read the tasks again. Your earlier file is ${copy}.`);
  }
  await course.contents.save(path, { type: "notebook", format: "json", content });
}

function correctNotebooksWhenTheyAreRead(contents) {
  const usualGet = contents.get.bind(contents);
  const corrections = new Map(); // once for each notebook, until the page is loaded again
  contents.get = async (path, options) => {
    const name = path.replace(/^\//, "");
    if (name.endsWith(".ipynb")) {
      // Without a network, the notebook must still open as it is.
      if (!corrections.has(name)) corrections.set(name, correct(name).catch(console.error));
      await corrections.get(name);
    }
    return usualGet(path, options);
  };
}
