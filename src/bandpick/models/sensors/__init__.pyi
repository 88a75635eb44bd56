from ._bank import SensorBank as SensorBank
from ._bank import sensor_bank as sensor_bank
from ._catalogue import SENSORS as SENSORS
from ._device import ReadingNoise as ReadingNoise
from ._device import filter_steps as filter_steps
from ._device import sensor_steps as sensor_steps
from ._tables import sensor_table as sensor_table
