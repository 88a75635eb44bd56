"""The time of `recommend` with its defaults, on the 80 x 700 corn spectra."""

from common import report, seconds, tidy

from bandpick import Dataset, recommend


def main():
    X, others = tidy("corn_m5")
    corn = Dataset(X, others["protein"])
    report("recommend() on 80 x 700, seconds", seconds(lambda: recommend(corn, verbose=False), repeats=2), at_most=20)


if __name__ == "__main__":
    main()
