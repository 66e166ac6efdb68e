package io.weft.nm.isolation;

import static io.weft.api.Sizes.MIB;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A folder stands in for a group of cgroup v2. */
class MemoryPeakTest {
  private static final long FAULTS_PER_MIB = 256;

  @TempDir Path group;
  private ResourceGroup measured;

  @BeforeEach
  void open() {
    measured = new CgroupV2(group);
  }

  @Test
  void aFileThatCameAndWentBetweenTwoSamplesIsNoPeak() throws IOException {
    assertThat(peakMib(151, 0, FAULTS_PER_MIB)).isEqualTo(1);
  }

  @Test
  void aFileThatWasSeenAndDeletedIsNoPeakHoweverManyTheFaults() throws IOException {
    assertThat(peakMib(160, 150, 1000 * FAULTS_PER_MIB)).isEqualTo(10);
    assertThat(peakMib(160, 0, 2000 * FAULTS_PER_MIB)).isEqualTo(10);
  }

  @Test
  void memoryThatCameAndWentBetweenTwoSamplesIsAPeak() throws IOException {
    assertThat(peakMib(151, 1, 152 * FAULTS_PER_MIB)).isEqualTo(150);
  }

  private long peakMib(long kernelPeakMib, long cacheMib, long faults) throws IOException {
    Files.writeString(group.resolve("memory.peak"), Long.toString(kernelPeakMib * MIB));
    Files.writeString(
        group.resolve("memory.stat"),
        "anon 0\nfile %d\nshmem 0\npgfault %d\n".formatted(cacheMib * MIB, faults));
    return measured.sample().peakMemoryBytes() / MIB;
  }
}
