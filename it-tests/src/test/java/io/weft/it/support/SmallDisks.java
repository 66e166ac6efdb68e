package io.weft.it.support;

import io.weft.cluster.host.Disk;
import io.weft.nm.launch.ContainerRecovery;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;

/** Small file systems in a test's folder, in a mount namespace of the test's own. */
public final class SmallDisks {
  private SmallDisks() {}

  /**
   * The commands that are started from now on see a disk in each of these folders. Returns the path
   * by which the test itself sees its folder as they do.
   */
  public static Path mount(Weft weft, int mebibytes, String... folders) {
    Stream.of("unshare", "nsenter").forEach(Needs::program);
    Needs.that(
        weft.exec("unshare", "--mount", "true").finish().process().exitValue() == 0,
        "needs root, for a mount namespace");
    String script =
        "for each in %s; do mkdir $each && mount -t tmpfs -o size=%dm disk $each || exit; done; exec \"$@\""
            .formatted(String.join(" ", folders), mebibytes);
    Running holder =
        weft.exec(
            "unshare",
            "--mount",
            "sh",
            "-c",
            script,
            "sh",
            Path.of(System.getProperty("java.home"), "bin/java").toString(),
            "-XX:TieredStopAtLevel=1",
            "-cp",
            System.getProperty("java.class.path"),
            Holder.class.getName());
    holder.awaitReady();
    weft.prefix.addAll(
        List.of("nsenter", "--target", "" + holder.process().pid(), "--mount", "--wd"));
    return Path.of("/proc/" + holder.process().pid() + "/cwd");
  }

  /**
   * Keeps the namespace alive, and ends after the daemons. It then stops the containers of the
   * nodes on its disks, since the test itself cannot see their records.
   */
  static final class Holder {
    private Holder() {}

    public static void main(String[] args) throws InterruptedException {
      Runtime.getRuntime().addShutdownHook(new Thread(Holder::stopContainers));
      System.out.println("ready 1");
      TimeUnit.HOURS.timedJoin(Thread.currentThread(), 1);
    }

    private static void stopContainers() {
      try {
        for (Path folder : Disk.list(Path.of("."))) {
          if (Files.exists(folder.resolve("node.json"))) {
            ContainerRecovery.shutDown(folder, Duration.ZERO);
          }
        }
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
    }
  }
}
