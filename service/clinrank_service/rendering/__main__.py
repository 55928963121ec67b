"""Starts the rendering process."""

import sys
from multiprocessing.connection import Connection

from clinrank_service.rendering.process import main

main(Connection(int(sys.argv[1])))
