from ._devices import Device as Device
from ._devices import Filters as Filters
from ._devices import Sensor as Sensor
from ._devices import automatic_filters as automatic_filters
from ._kinds import Bands as Bands
from ._kinds import ColumnGroups as ColumnGroups
from ._kinds import IndexPairs as IndexPairs
from ._kinds import selectable_for as selectable_for
