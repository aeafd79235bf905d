"""The program that decodes one large image. It imports little, so that it starts quickly."""

import pickle
import sys

from lexpact.perception.photos import stored_forms

if __name__ == "__main__":
    pickle.dump(stored_forms(*pickle.load(sys.stdin.buffer)), sys.stdout.buffer)
