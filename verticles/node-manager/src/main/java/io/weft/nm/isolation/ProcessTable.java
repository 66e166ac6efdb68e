package io.weft.nm.isolation;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.weft.api.Sizes;
import io.weft.cluster.host.Programs;
import java.io.BufferedReader;
import java.io.IOException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;

/**
 * The host's living processes, from {@code /proc} where there is one and otherwise from {@code ps}.
 */
public final class ProcessTable {
  /** The variable by which a process that has left its tree and its session is still recognised. */
  public static final String MARKER = "WEFT_WORK_DIR";

  private static final Path PROC = Path.of("/proc");
  private static final Pattern PRIVATE_MEMORY = Pattern.compile("Rss(?:Anon|Shmem):\\s+(\\d+) kB");
  private static final Pattern SPACES = Pattern.compile("\\s+");

  /** {@code session} is 0 and {@code marker} empty where they cannot be read. */
  record Row(long pid, long parent, long session, long memoryBytes, String marker) {}

  private final boolean hasProc;
  private List<Row> rows = List.of();
  private long readAtNanos;

  public ProcessTable() {
    this(Files.exists(PROC.resolve("self/stat")));
  }

  ProcessTable(boolean hasProc) {
    this.hasProc = hasProc;
  }

  /**
   * The table as it was at most {@code maxAge} ago, so that one reading can serve many containers.
   */
  synchronized List<Row> read(Duration maxAge) throws IOException {
    if (rows.isEmpty() || System.nanoTime() - readAtNanos >= maxAge.toNanos()) {
      rows = hasProc ? fromProc() : fromPs();
      readAtNanos = System.nanoTime();
    }
    return rows;
  }

  private static List<Row> fromProc() throws IOException {
    List<Row> found = new ArrayList<>();
    try (DirectoryStream<Path> processes = Files.newDirectoryStream(PROC, "[0-9]*")) {
      for (Path process : processes) {
        String stat = textOrEmpty(process.resolve("stat"));
        // The name in parentheses may hold anything. State, parent, group and session follow it.
        String[] fields = stat.substring(stat.lastIndexOf(')') + 1).strip().split(" ", 5);
        if (fields.length == 5 && !fields[0].equals("Z")) {
          long kibibytes =
              PRIVATE_MEMORY
                  .matcher(textOrEmpty(process.resolve("status")))
                  .results()
                  .mapToLong(line -> Long.parseLong(line.group(1)))
                  .sum();
          long pid = Long.parseLong(process.getFileName().toString());
          found.add(
              new Row(
                  pid,
                  Long.parseLong(fields[1]),
                  Long.parseLong(fields[3]),
                  kibibytes * Sizes.KIB,
                  marker(process)));
        }
      }
    }
    return found;
  }

  private static String marker(Path process) {
    String environment = "\0" + textOrEmpty(process.resolve("environ")) + "\0";
    int name = environment.indexOf("\0" + MARKER + "=");
    return name < 0
        ? ""
        : environment.substring(name + MARKER.length() + 2, environment.indexOf('\0', name + 1));
  }

  /** A process may end at any moment, or belong to someone else. */
  private static String textOrEmpty(Path file) {
    try {
      return new String(Files.readAllBytes(file), UTF_8);
    } catch (IOException e) {
      return "";
    }
  }

  private static List<Row> fromPs() throws IOException {
    Process ps =
        new ProcessBuilder(
                Programs.named("ps"),
                "-A",
                "-o",
                "pid=",
                "-o",
                "ppid=",
                "-o",
                "rss=",
                "-o",
                "stat=")
            .redirectError(ProcessBuilder.Redirect.DISCARD)
            .start();
    try (BufferedReader lines = ps.inputReader(UTF_8)) {
      return lines
          .lines()
          .map(line -> SPACES.split(line.strip(), 4))
          .filter(fields -> fields.length == 4 && !fields[3].startsWith("Z"))
          .map(
              fields ->
                  new Row(
                      Long.parseLong(fields[0]),
                      Long.parseLong(fields[1]),
                      0,
                      Long.parseLong(fields[2]) * Sizes.KIB,
                      ""))
          .toList();
    }
  }
}
