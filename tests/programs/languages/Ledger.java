import java.util.concurrent.locks.ReentrantLock;

/** Two threads that hold a monitor, then a ReentrantLock, for long enough that the other parks. */
public class Ledger {
    static final Object MONITOR = new Object();
    static final ReentrantLock LOCK = new ReentrantLock();
    static int rounds;

    static void hold() {
        long end = System.nanoTime() + 3_000_000;
        while (System.nanoTime() < end)
            continue;
    }

    static void post() {
        synchronized (MONITOR) { hold(); }
    }

    static void audit() {
        LOCK.lock();
        try { hold(); } finally { LOCK.unlock(); }
    }

    static void inTwoThreads(Runnable step) throws InterruptedException {
        Runnable loop = () -> { for (int i = 0; i < rounds; i++) step.run(); };
        Thread other = new Thread(loop);
        other.start();
        loop.run();
        other.join();
    }

    public static void main(String[] args) throws InterruptedException {
        rounds = Integer.parseInt(args[0]);
        inTwoThreads(Ledger::post);
        inTwoThreads(Ledger::audit);
    }
}
