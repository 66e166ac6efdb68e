package io.weft.nm.sandbox;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class DeviceFilesTest {
  @Test
  void cudaCountsTheGpusThatItCanOpenFromZero(@TempDir Path dev) throws IOException {
    for (String name : List.of("nvidia0", "nvidia2", "nvidia5", "nvidiactl")) {
      Files.createFile(dev.resolve(name));
    }
    DeviceFiles files =
        new DeviceFiles(
            Map.of("gpu", List.of(dev + "/nvidia{id}", dev + "/nvidiactl", dev + "/absent")));
    Map<String, List<String>> held = Map.of("gpu", List.of("2", "5"));

    assertThat(files.of(held))
        .containsExactlyInAnyOrder(
            dev.resolve("nvidia2"), dev.resolve("nvidia5"), dev.resolve("nvidiactl"));
    assertThat(files.variables(held)).isEqualTo(Map.of("CUDA_VISIBLE_DEVICES", "0,1"));
    assertThat(files.variables(Map.of("gpu", List.of("7")))).isEmpty();
  }

  @Test
  void byDefaultAnIdNamesItsFileWithOrWithoutItsKind() {
    assertThat(
            new DeviceFiles(Map.of())
                .of(Map.of("fpga", List.of("zero", "left"), "u", List.of("random"))))
        .containsExactlyInAnyOrder(
            Path.of("/dev/zero"), Path.of("/dev/random"), Path.of("/dev/urandom"));
  }
}
