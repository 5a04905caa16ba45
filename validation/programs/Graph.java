import java.lang.management.GarbageCollectorMXBean;
import java.lang.management.ManagementFactory;
import java.util.SplittableRandom;

/**
 * A graph of known size for pricing GC work. Arguments: nodes, payload bytes per node.
 * Each round builds linked lists in shuffled order, so that tracing misses the CPU's caches as it
 * does in real programs, allocates until one young collection has copied them, then calls System.gc().
 */
public class Graph {
    static final class Node { Node next; byte[] payload; }
    static Node[] lists;
    static volatile Object sink;

    public static void main(String[] args) {
        int count = Integer.parseInt(args[0]), payload = Integer.parseInt(args[1]);
        for (int round = 0; round < 7; round++) {
            lists = null;
            System.gc();
            build(count, payload);
            for (long seen = collections(); seen == collections(); ) {
                for (int i = 0; i < 1000; i++) sink = new byte[1024];
            }
            System.gc();
        }
    }

    static void build(int count, int payload) {
        SplittableRandom random = new SplittableRandom(1);
        Node[] nodes = new Node[count];
        for (int i = 0; i < count; i++) {
            Node node = new Node();
            node.payload = new byte[payload];
            int other = random.nextInt(i + 1);
            nodes[i] = nodes[other];
            nodes[other] = node;
        }
        lists = new Node[256];
        for (int i = 0; i < count; i++) {
            nodes[i].next = lists[i % lists.length];
            lists[i % lists.length] = nodes[i];
            nodes[i] = null;
        }
    }

    static long collections() {
        long total = 0;
        for (GarbageCollectorMXBean bean : ManagementFactory.getGarbageCollectorMXBeans()) total += bean.getCollectionCount();
        return total;
    }
}
