from ._execute import Executor as Executor
from ._execute import executing as executing
from ._running import Running as Running
