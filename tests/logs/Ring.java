import java.util.SplittableRandom;

/** Allocates 1,000 MB and keeps about 30 MB, replaced at random. Calls System.gc() once. Compiles on JDK 8. */
public class Ring {
    static volatile Object sink;

    public static void main(String[] args) {
        byte[][] kept = new byte[30_000][];
        SplittableRandom random = new SplittableRandom(1);
        for (int i = 0; i < 1_024_000; i++) {
            byte[] bytes = new byte[1008];
            sink = bytes;
            if (i % 6 == 0) kept[random.nextInt(kept.length)] = bytes;
            if (i == 900_000) System.gc();
        }
    }
}
