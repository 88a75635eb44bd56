from ._bank import SensorBank as SensorBank
from ._bank import sensor_bank as sensor_bank
from ._catalogue import SENSORS as SENSORS
from ._device import filter_bank as filter_bank
from ._device import holds_absorbances as holds_absorbances
from ._device import spacing_notes as spacing_notes
from ._tables import sensor_table as sensor_table
