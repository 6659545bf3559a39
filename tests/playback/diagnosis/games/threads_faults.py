import queue
import threading
import time
from concurrent import futures
from multiprocessing.pool import ThreadPool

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


class PoolWithOneGenerator(Game):
    def strike(self):
        with futures.ThreadPoolExecutor(4) as pool:
            self.value = [*pool.map(lambda _: self.rng.random(), range(4))]  # fault


class ThreadPoolOfMultiprocessing(Game):
    def strike(self):
        with ThreadPool(3) as pool:
            self.value = pool.map(lambda _: self.rng.random(), range(4))  # fault


class WorkersOnOneQueue(Game):
    ignore = ["asks"]

    def start(self):
        self.asks, self.value = queue.Queue(), []
        for _ in range(2):
            threading.Thread(target=self.work, daemon=True).start()

    def work(self):
        while True:
            number = self.asks.get()
            self.value.append(number)  # fault
            self.asks.task_done()

    def strike(self):
        for number in range(5):
            self.asks.put(number)
        self.asks.join()


class LambdaOnTheMakersLine(Game):
    def roll(self, number):
        self.value.insert(number, self.rng.random())  # fault

    def strike(self):
        self.value = []
        workers = [threading.Thread(target=lambda n=n: self.roll(n)) for n in range(3)]
        for worker in workers:
            worker.start()
        for worker in workers:
            worker.join()
