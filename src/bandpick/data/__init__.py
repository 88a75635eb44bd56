"""The `Dataset`, the readers that make one from a file, and the bundled example.

`read_dataset` hands a file either to `scenes` or to `tables`, which has it parsed by `formats`. `scenes` imports
neither of the other two. What they share, such as the meaning of a cell or a label, is in this package's modules.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
