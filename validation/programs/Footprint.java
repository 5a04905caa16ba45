import java.nio.file.*;

/** Holds so many sleeping threads and distinct strings, allocates so many MB of garbage, and prints its peak memory. */
public class Footprint {
    static String[] strings;
    static volatile byte[] sink;

    public static void main(String[] args) throws Exception {
        for (int i = Integer.parseInt(args[0]); i > 0; i--) {
            Thread thread = new Thread() {
                @Override public void run() { java.util.concurrent.locks.LockSupport.park(); }
            };
            thread.setDaemon(true);
            thread.start();
        }
        strings = new String[Integer.parseInt(args[1])];
        for (int i = 0; i < strings.length; i++) strings[i] = Integer.toString(i).concat("-a-string-of-about-forty-five-letters");
        for (int mb = Integer.parseInt(args[2]); mb > 0; mb--) {
            for (int i = 0; i < 1024; i++) sink = new byte[1008];
            Thread.sleep(1);
        }
        for (String line : Files.readAllLines(Path.of("/proc/self/status"))) if (line.startsWith("VmHWM")) System.out.println(line);
    }
}
