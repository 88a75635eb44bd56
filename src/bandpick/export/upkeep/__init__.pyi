from ._adapt import adapted as adapted
from ._choose import choose_samples as choose_samples
from ._validation import Validation as Validation
from ._words import adaptation_words as adaptation_words
