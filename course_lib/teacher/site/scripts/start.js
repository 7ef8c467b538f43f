// What the site adds to JupyterLite. It runs after corrections.js and own_work.js.

// Many web spaces say nothing about caching. A browser would then show the old site for days.
const usualFetch = fetch;
window.fetch = (what, how) => usualFetch(what, { cache: "no-cache", ...how });

if (!navigator.serviceWorker || location.protocol === "file:") {
  alert("Python cannot reach your files here, so you cannot hand in. Open the course at an " +
        "address that starts with https, in a window that is not private.");
}

const course = {
  get contents() { return jupyterapp.serviceManager.contents; },

  // The files that this browser has stored, without those that come from the site
  storage: () => course.contents._defaultDrive.storage,

  async save(path, file) {
    const folders = path.split("/").slice(0, -1);
    for (let depth = 1; depth <= folders.length; depth++) {
      const folder = folders.slice(0, depth).join("/");
      await course.contents.get(folder).catch(() => course.contents.save(folder, { type: "directory", format: "json" }));
    }
    await course.contents.save(path, file);
  },

  async keepCopy({ path, type, format, content }) {
    const copy = `earlier/${new Date().toISOString().replace(/[:.]/g, "-")} ${path.replaceAll("/", " ")}`;
    await course.save(copy, { type, format, content });
    return copy;
  },

  async saveAll() {
    for (const widget of jupyterapp.shell.widgets("main")) {
      if (widget.context?.model.dirty) await widget.context.save();
    }
  },

  tell(message) {
    jupyterapp.restored.then(() => {
      const note = Object.assign(document.createElement("div"), { className: "course-note", role: "alert" });
      note.style = "margin:6px;padding:8px 12px;border:2px solid #a86400;background:#fbe9c8;color:#1a1a1a;font:15px/1.4 sans-serif";
      note.append(message, " ", Object.assign(document.createElement("button"), { textContent: "OK", onclick: () => note.remove() }));
      notes.append(note);
    });
  },
};
const notes = document.createElement("div");
notes.style = "position:fixed;right:8px;bottom:30px;max-width:30em;z-index:10000";

// Python in a browser cannot be interrupted. So if a cell goes on, the stop button restarts Python.
function makeTheStopButtonWork(app) {
  app.commands.commandExecuted.connect((commands, { id }) => {
    const panel = app.shell.currentWidget;
    if (!["notebook:interrupt-kernel", "kernelmenu:interrupt"].includes(id) || !panel?.sessionContext) return;
    const running = panel.content.widgets?.filter((cell) => cell.model.executionState === "running") ?? [];
    setTimeout(async () => {
      if (!running.some((cell) => cell.model.executionState === "running")) return;
      await course.saveAll();
      await panel.sessionContext.restartKernel();
      course.tell("Python was restarted to stop the cell. What you typed is saved, but the variables are gone. Run the cells above again.");
    }, 1_500);
  });
}

// Other Markdown files, such as AGENT.md, are for editing.
function showTheManualAsPages(registry) {
  const usual = registry.defaultWidgetFactory.bind(registry);
  const isForReading = (path) => /^\/?(docs\/.*|README)\.md$/.test(path ?? "");
  registry.defaultWidgetFactory = (path) => (isForReading(path) && registry.getWidgetFactory("Markdown Preview")) || usual(path);
}

// Tabs from an earlier visit are opened too, and one of them could cover the file of the link.
const linkedFile = new URLSearchParams(location.search).get("path");

async function showTheLinkedFile(shell) {
  for (let tries = 0; linkedFile && tries < 50; tries++) {
    const tab = [...shell.widgets("main")].find((widget) => widget.context?.path === linkedFile);
    if (tab) return shell.activateById(tab.id);
    await new Promise((resolve) => setTimeout(resolve, 100));
  }
}

function extend(app) {
  correctNotebooksWhenTheyAreRead(app.serviceManager.contents);
  showTheManualAsPages(app.docRegistry);
  makeTheStopButtonWork(app);
  app.restored.then(() => {
    document.body.append(notes);
    showTheLinkedFile(app.shell);
    addButtonsForWork();
    remindOfAnOldDownload();
    navigator.storage?.persist?.();
    if (sessionStorage.courseMessage) course.tell(sessionStorage.courseMessage);
    delete sessionStorage.courseMessage;
  });
}

// JupyterLite sets this name before it opens any file.
Object.defineProperty(window, "jupyterapp", {
  configurable: true,
  set(app) {
    Object.defineProperty(window, "jupyterapp", { value: app });
    extend(app);
  },
});
