package io.weft.it.support;

import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.databind.ObjectMapper;
import com.sun.management.OperatingSystemMXBean;
import io.weft.api.Sizes;
import io.weft.cluster.host.Disk;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.management.ManagementFactory;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** The figures of all runs since the last clean, in a folder that several JVMs add to. */
public record Figures(Path folder) {
  private static final ObjectMapper JSON = new ObjectMapper();

  /** Where the benchmarks leave their results. */
  public static Path folderOfBuild() {
    return Weft.PROJECT.resolve("target/benchmarks");
  }

  /** Writes {@code figures.md} and {@code chart.svg} anew. */
  public void add(Figure figure) {
    try (FileChannel lock =
        FileChannel.open(
            Files.createDirectories(folder).resolve("lock"),
            StandardOpenOption.CREATE,
            StandardOpenOption.WRITE)) {
      lock.lock();
      Path samples = folder.resolve("samples.json");
      Map<String, Figure> byName = new LinkedHashMap<>();
      if (Files.exists(samples)) {
        Stream.of(JSON.readValue(samples.toFile(), Figure[].class))
            .forEach(each -> byName.put(each.name(), each));
      }
      byName.put(figure.name(), figure);
      List<Figure> all = List.copyOf(byName.values());
      Disk.replace(samples, JSON.writeValueAsBytes(all));
      Files.writeString(folder.resolve("figures.md"), table(all));
      Files.writeString(folder.resolve("chart.svg"), new Chart(all).svg());
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static String table(List<Figure> figures) throws IOException {
    return """
        | Figure | Weft | Baseline | Ratio | Target | |
        |---|---|---|---|---|---|
        %s
        Each is a median. In brackets are the least and the most of its n samples, or from %d samples on the quartiles.

        %s
        """
        .formatted(
            figures.stream().map(Figures::row).collect(joining()),
            Figure.SAMPLES_FOR_QUARTILES,
            hardware());
  }

  private static String row(Figure figure) {
    return Stream.of(
            figure.name(),
            figure.describe(figure.weft()),
            figure.describeBaseline(),
            figure.describeRatio(),
            figure.describeTarget(),
            figure.verdict())
        .map(cell -> cell.replace("|", "\\|"))
        .collect(joining(" | ", "| ", " |\n"));
  }

  private static String hardware() throws IOException {
    OperatingSystemMXBean system = ManagementFactory.getPlatformMXBean(OperatingSystemMXBean.class);
    return "Hardware: %d cores of %s, %d GiB, JDK %s, %s."
        .formatted(
            system.getAvailableProcessors(),
            cpuModel(),
            Math.round((double) system.getTotalMemorySize() / Sizes.GIB),
            System.getProperty("java.version"),
            cgroupVersion());
  }

  private static String cpuModel() throws IOException {
    Path cpus = Path.of("/proc/cpuinfo");
    return (Files.exists(cpus) ? Files.readAllLines(cpus) : List.<String>of())
        .stream()
            .filter(line -> line.startsWith("model name"))
            .map(line -> line.split(":", 2)[1].strip())
            .findFirst()
            .orElse(System.getProperty("os.arch"));
  }

  private static String cgroupVersion() {
    if (Files.exists(Path.of("/sys/fs/cgroup/cgroup.controllers"))) {
      return "cgroup v2";
    }
    return Files.exists(Path.of("/sys/fs/cgroup/memory")) ? "cgroup v1" : "no cgroups";
  }
}
