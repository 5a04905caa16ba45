import java.math.*;
import java.util.*;
import java.util.concurrent.locks.LockSupport;

/**
 * One server thread under open-loop Poisson arrivals (argument: requests per second) for 6 s. A request prices a basket
 * in BigDecimal, and leaves its quote in a random slot of a table. Latency counts from arrival, after the first quarter.
 */
public class Quotes {
    public static void main(String[] args) {
        double rate = Double.parseDouble(args[0]);
        SplittableRandom random = new SplittableRandom(1);
        Map<Integer, BigDecimal> prices = new HashMap<>();
        for (int i = 0; i < 400_000; i++) prices.put(i, BigDecimal.valueOf(random.nextInt(100_000), 2));
        Object[] quotes = new Object[8_000];
        for (int i = 0; i < 3_000; i++) quotes[i] = quote(prices, random);
        long[] latency = new long[(int) (rate * 6)];
        int measured = 0;
        long start = System.nanoTime(), due = start, busy = 0;
        while ((due += (long) (-Math.log(1 - random.nextDouble()) / rate * 1e9)) < start + 6_000_000_000L) {
            for (long wait; (wait = due - System.nanoTime()) > 0; ) LockSupport.parkNanos(wait);
            long began = System.nanoTime();
            quotes[random.nextInt(quotes.length)] = quote(prices, random);
            long done = System.nanoTime();
            if (due > start + 1_500_000_000L) { latency[measured++] = done - due; busy += done - began; }
        }
        Arrays.sort(latency, 0, measured);
        System.out.printf(Locale.ROOT, "{\"requests\": %d, \"service_mean_ms\": %.4f, \"latency_p50_ms\": %.3f, \"latency_p99_ms\": %.3f, \"latency_p999_ms\": %.3f}%n",
            measured, busy / 1e6 / measured, latency[measured / 2] / 1e6, latency[(int) (measured * 0.99)] / 1e6, latency[(int) (measured * 0.999)] / 1e6);
    }

    static List<String> quote(Map<Integer, BigDecimal> prices, SplittableRandom random) {
        List<String> lines = new ArrayList<>();
        BigDecimal total = BigDecimal.ZERO;
        for (int i = 0; i < 50; i++) {
            BigDecimal price = prices.get(random.nextInt(prices.size())).divide(BigDecimal.valueOf(3 + i), MathContext.DECIMAL128);
            total = total.add(price);
            String line = String.format(Locale.ROOT, "%5d %.2f", i, price);
            if (i % 2 == 0) lines.add(line);
        }
        lines.add(total.toPlainString());
        return lines;
    }
}
