package io.weft.it.support;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/**
 * A user in a network namespace that leads nowhere, since some of Hadoop's servers listen on every
 * address. The namespace also tells which processes the user has caused, whoever their parent is.
 */
public final class Island implements AutoCloseable {
  /** Frameworks put paths into commands unquoted. */
  public final Weft weft = new Weft("weft-yarn-");

  private final Path network;
  private final List<ProcessHandle> holders;

  public Island() {
    try {
      weft.prefix.addAll(new Hosts(weft, 1).on(0));
    } catch (RuntimeException | AssertionError e) {
      close();
      throw e;
    }
    network = Path.of(exec(List.of("readlink", "/proc/self/ns/net")).exitsWith(0).out().strip());
    holders = inside().toList();
  }

  /** A JVM with only the quick compiler, unless the arguments begin with other options. */
  public Running java(String classPath, String... arguments) {
    List<String> command =
        new ArrayList<>(
            List.of(
                Framework.tool("java"),
                "-XX:TieredStopAtLevel=1",
                "-Duser.home=" + weft.path(""),
                "-Djava.io.tmpdir=" + weft.path("tmp"),
                "-cp",
                classPath));
    command.addAll(List.of(arguments));
    return exec(command);
  }

  /** Of all its processes, each with the pages that it shares. */
  public double residentMebibytes() {
    return read("status")
        .flatMap(String::lines)
        .filter(line -> line.startsWith("VmRSS:"))
        .mapToDouble(line -> Long.parseLong(line.replaceAll("\\D", "")) / 1024.0)
        .sum();
  }

  /** What all its processes, and the children that they have reaped, have used so far. */
  public double allocatedCpuSeconds() {
    return read("stat")
        .flatMap(
            stat ->
                Stream.of(stat.substring(stat.lastIndexOf(") ") + 2).split(" ")).skip(11).limit(4))
        .mapToDouble(hundredths -> Long.parseLong(hundredths) / 100.0)
        .sum();
  }

  /** Ends all its processes at once, which an orderly stop of Hadoop's would take long to. */
  public void crash() {
    Eventually.holds(
        () -> {
          processes().forEach(ProcessHandle::destroyForcibly);
          assertThat(processes()).isEmpty();
        });
  }

  @Override
  public void close() {
    try {
      weft.close();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private Running exec(List<String> command) {
    return weft.exec(Stream.concat(weft.prefix.stream(), command.stream()).toArray(String[]::new));
  }

  private Stream<String> read(String file) {
    return processes()
        .flatMap(
            process -> {
              try {
                return Stream.of(Files.readString(Path.of("/proc/" + process.pid(), file)));
              } catch (IOException gone) {
                return Stream.empty();
              }
            });
  }

  private Stream<ProcessHandle> processes() {
    return inside().filter(process -> !holders.contains(process));
  }

  private Stream<ProcessHandle> inside() {
    return ProcessHandle.allProcesses()
        .filter(
            process -> {
              try {
                return Files.readSymbolicLink(Path.of("/proc/" + process.pid(), "ns/net"))
                    .equals(network);
              } catch (IOException gone) {
                return false;
              }
            });
  }
}
