from ._file import SUFFIX as SUFFIX
from ._file import store_path as store_path
from ._tables import Writer as Writer
from ._tables import is_sound as is_sound
from ._tables import read as read
from ._tables import stored_seed as stored_seed
