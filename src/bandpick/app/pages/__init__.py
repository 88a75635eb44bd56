"""The pages, each with the actions that its forms post. An action answers with the address to go to."""

from bandpick.app.pages import _home, _new, _study, _use

PAGES = [_home.page, _new.page, _study.page, _use.page]
