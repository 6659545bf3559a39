"""A script with a thread, a socket, a program and a save file. It is given its server's port."""

import pathlib
import socket
import subprocess
import sys
import threading

import pygame


def listen():
    for line in link.makefile():
        rolls.append(int(line))


rolls, save = [], pathlib.Path("best.txt")
best = int(save.read_text())
greeting = subprocess.run(["echo", "hello"], capture_output=True, check=True).stdout
link = socket.create_connection(("127.0.0.1", int(sys.argv[1])))
threading.Thread(target=listen, daemon=True).start()
pygame.display.set_mode((20, 20))
clock = pygame.time.Clock()
while True:
    link.sendall(b"roll\n")
    save.write_text(str(best := max([best, *rolls])))
    pygame.display.flip()
    clock.tick(60)
