import java.lang.ref.WeakReference;

/**
 * What a pause pays for each reference that it discovers. Arguments: `weak`, `final` or `plain`.
 * Run it with `-XX:+UseSerialGC -Xmn512m -Xms2g -Xlog:gc`, and subtract the plain young pauses from the others.
 * Every pause finds 200,000 references whose referents have died; `plain` copies as many ordinary objects.
 */
public class References {
    static final int PER_PAUSE = 200_000;
    static volatile Object sink;

    static class Finalizable {
        @Override protected void finalize() { sink = null; }
    }

    public static void main(String[] args) throws Exception {
        var young = java.lang.management.ManagementFactory.getGarbageCollectorMXBeans().get(0);
        for (int round = 0; round < 12; round++) {
            Object[] held = new Object[PER_PAUSE];
            for (int i = 0; i < PER_PAUSE; i++) {
                switch (args[0]) {
                    case "weak" -> held[i] = new WeakReference<>(new Object());
                    case "final" -> new Finalizable();
                    default -> held[i] = new long[4];
                }
            }
            for (long before = young.getCollectionCount(); young.getCollectionCount() == before; ) sink = new byte[1024];
            sink = held;
            Thread.sleep(300); // for the finalizers to run
        }
    }
}
