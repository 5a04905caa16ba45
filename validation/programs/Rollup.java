import java.util.*;

/** Two threads, each counting events by key in a sorted map that it flushes whole now and then, beside a fixed dictionary. */
public class Rollup {
    static volatile long sink;

    public static void main(String[] args) throws Exception {
        String[] hosts = new String[500_000];
        for (int i = 0; i < hosts.length; i++) hosts[i] = "host-" + Integer.toString(i * 31, 36);
        Thread other = new Thread(() -> work(hosts, new SplittableRandom(2)));
        other.start();
        work(hosts, new SplittableRandom(1));
        other.join();
    }

    static void work(String[] hosts, SplittableRandom random) {
        for (int window = 0; window < 10; window++) {
            TreeMap<String, long[]> counts = new TreeMap<>();
            for (int i = 0; i < 120_000; i++) {
                String line = hosts[random.nextInt(30_000)] + " GET /item/" + random.nextInt(4) + " " + random.nextInt(9_000) + " 200";
                String[] fields = line.split(" ");
                long[] totals = counts.computeIfAbsent(fields[0] + fields[2], key -> new long[8]);
                totals[Integer.parseInt(fields[3]) % 8]++;
            }
            sink += counts.size();
        }
    }
}
