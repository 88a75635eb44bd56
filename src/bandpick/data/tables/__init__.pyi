from ._read import Inputs as Inputs
from ._read import read_features as read_features
from ._read import read_tables as read_tables
from ._request import TABLE_OPTIONS as TABLE_OPTIONS
from ._request import TableRequest as TableRequest
