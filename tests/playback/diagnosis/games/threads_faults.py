import queue
import threading
import time
from concurrent import futures

from base import Game


class PolledLoader(Game):
    def load(self):
        time.sleep(0.02)
        self.value = "loaded"  # fault

    def strike(self):
        threading.Thread(target=self.load).start()  # origin


class AsCompleted(Game):
    def strike(self):
        with futures.ThreadPoolExecutor(4) as pool:
            jobs = [pool.submit(self.bake, number) for number in range(4)]  # origin
            self.value = [job.result() for job in futures.as_completed(jobs)]  # fault

    def bake(self, number):
        time.sleep(0.001)
        return number


class LongLivedWorker(Game):
    ignore = ["asks"]

    def start(self):
        self.asks = queue.Queue()
        threading.Thread(target=self.work, daemon=True).start()  # origin

    def work(self):
        while True:
            self.value += self.asks.get()  # fault

    def strike(self):
        self.asks.put(1)


class OneGenerator(Game):
    def roll(self, rolls, number):
        roll = self.rng.random()  # fault
        rolls[number] = roll

    def strike(self):
        rolls = [0, 0]
        workers = [threading.Thread(target=self.roll, args=(rolls, n)) for n in range(2)]
        for worker in workers:
            worker.start()
        for worker in workers:
            worker.join()
        self.value = rolls
