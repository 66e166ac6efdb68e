package io.weft.it.support;

import java.io.File;
import java.nio.file.Path;
import java.util.List;

/** What a daemon holds at rest, on Linux. */
public record Held(long heapKib, long threads, long descriptors) {
  /** It has the daemon collect its garbage. */
  public static Held by(Weft weft, long pid) {
    String jcmd = Path.of(System.getProperty("java.home"), "bin/jcmd").toString();
    List<String> histogram =
        weft.exec(jcmd, "" + pid, "GC.class_histogram").exitsWith(0).out().lines().toList();
    String[] total = histogram.get(histogram.size() - 1).split(" +");
    return new Held(
        Long.parseLong(total[2]) / 1024,
        new File("/proc/" + pid + "/task").list().length,
        new File("/proc/" + pid + "/fd").list().length);
  }
}
