"""Does to a widget what the browser does, for tests that have no browser."""


def press(button):
    """Press a FinalButton. Its links run before the press, for the inputs, and after it."""
    assert not button.disabled
    _follow(button.links)
    button.value = True
    _follow(button.links)


def _follow(links):
    for link in links:
        setattr(*link.target, getattr(*link.source))
