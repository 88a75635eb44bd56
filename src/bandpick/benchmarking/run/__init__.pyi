from ._execute import execute as execute
from ._running import Running as Running
