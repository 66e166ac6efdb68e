package io.weft.nm.sandbox;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.LongStream;

/** Finds the files of the devices that a container holds. */
record DeviceFiles(Map<String, List<String>> configured) {
  private static final String ID = "{id}";
  private static final String GPU = "gpu";
  private static final List<String> NVIDIA =
      List.of(
          "/dev/nvidia{id}",
          "/dev/nvidiactl",
          "/dev/nvidia-uvm",
          "/dev/nvidia-uvm-tools",
          "/dev/nvidia-modeset");

  /** The files that exist. {@code held} has the devices' ids by kind. */
  List<Path> of(Map<String, List<String>> held) {
    List<Path> files = new ArrayList<>();
    held.forEach(
        (kind, ids) ->
            ids.forEach(
                id ->
                    patternsOf(kind)
                        .forEach(pattern -> files.add(Path.of(pattern.replace(ID, id))))));
    return files.stream().distinct().filter(Files::exists).toList();
  }

  /**
   * CUDA counts only the GPUs whose files it can open. So in a sandbox the GPUs 2 and 5 are 0 and
   * 1, and their ids would name none.
   */
  Map<String, String> variables(Map<String, List<String>> held) {
    long gpus =
        of(held).stream()
            .filter(file -> String.valueOf(file.getFileName()).matches("nvidia\\d+"))
            .count();
    return gpus == 0
        ? Map.of()
        : Map.of(
            "CUDA_VISIBLE_DEVICES",
            LongStream.range(0, gpus).mapToObj(Long::toString).collect(Collectors.joining(",")));
  }

  private List<String> patternsOf(String kind) {
    return configured.getOrDefault(
        kind, kind.equals(GPU) ? NVIDIA : List.of("/dev/" + ID, "/dev/" + kind + ID));
  }
}
