package io.weft.nm.isolation;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;

class CgroupMountsTest {
  @Test
  void aHybridHostHasAFolderForEachController() {
    CgroupMounts mounts =
        new CgroupMounts(
            List.of("5:memory:/jobs/a:b", "3:cpu,cpuacct:/", "0::/user.slice"),
            List.of(
                "20 1 0:19 / /proc rw - proc proc rw",
                "30 25 0:26 / /sys/fs/cgroup/unified rw shared:4 - cgroup2 cgroup2 rw",
                "31 25 0:27 / /sys/fs/cgroup/memory rw shared:5 master:1 - cgroup cgroup rw,memory",
                "32 25 0:28 / /mnt/my\\040cpu rw - cgroup cgroup rw,cpu,cpuacct"));
    assertThat(mounts.folder("memory", null)).contains(Path.of("/sys/fs/cgroup/memory/jobs/a:b"));
    assertThat(mounts.folder("cpuacct", null))
        .contains(Path.of("/mnt/my cpu"))
        .isEqualTo(mounts.folder("cpu", null));
    assertThat(mounts.folder(Cgroups.UNIFIED, Path.of("/weft.slice")))
        .contains(Path.of("/sys/fs/cgroup/unified/weft.slice"));
    assertThat(mounts.folder("pids", null)).isEmpty();
  }

  @Test
  void insideAContainerOnlyTheMountedSubtreeIsReached() {
    CgroupMounts mounts =
        new CgroupMounts(
            List.of("0::/box/7/init"),
            List.of("30 25 0:26 /box/7 /sys/fs/cgroup rw - cgroup2 cgroup2 rw"));
    assertThat(mounts.folder(Cgroups.UNIFIED, null)).contains(Path.of("/sys/fs/cgroup/init"));
    assertThat(mounts.folder(Cgroups.UNIFIED, Path.of("/box/8"))).isEmpty();
    assertThat(mounts.folder("memory", null)).isEmpty();
  }
}
