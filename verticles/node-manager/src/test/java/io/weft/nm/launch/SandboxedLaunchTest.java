package io.weft.nm.launch;

import static java.nio.file.StandardCopyOption.COPY_ATTRIBUTES;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.weft.agent.ExitEvidence;
import io.weft.api.AppId;
import io.weft.api.ContainerId;
import io.weft.api.Exit;
import io.weft.api.Image;
import io.weft.api.Launch;
import io.weft.api.Resources;
import io.weft.api.Sizes;
import io.weft.api.Task;
import io.weft.cluster.host.Disk;
import io.weft.cluster.host.Programs;
import io.weft.nm.HostNeeds;
import io.weft.nm.files.DiskUsage;
import io.weft.nm.images.ImageConfig;
import io.weft.nm.images.LocalImage;
import io.weft.nm.isolation.Cgroups;
import io.weft.nm.isolation.ResourceGroup;
import io.weft.nm.jvm.Jdks;
import io.weft.nm.sandbox.SandboxSettings;
import io.weft.nm.sandbox.Sandboxes;
import io.weft.nm.store.ContainerOwner;
import io.weft.nm.store.NodeStore;
import io.weft.protocol.Grant;
import io.weft.protocol.logs.LogStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Real launches through bubblewrap, on the host's files and in a tree that stands for an image. */
class SandboxedLaunchTest {
  private static final Duration TIMEOUT = Duration.ofMinutes(1);
  private static final AppId APP = new AppId(1);
  private static final Resources SIZE = Resources.of(Sizes.GIB, 1);
  private static final Path BUSYBOX = Path.of("/bin/busybox");

  @TempDir Path root;
  private NodeStore store;
  private Launcher launcher;
  private Sandboxes sandboxes;
  private ContainerId id = new ContainerId(1, 0);
  private Launcher.Launched launched;
  private Map<String, List<String>> devices = Map.of();

  @BeforeEach
  void open() throws IOException {
    Path settings = Files.writeString(root.resolve("nm.yaml"), "dataDir: nm\nkeyFile: key\n");
    Files.writeString(root.resolve("key"), "secret");
    Files.writeString(root.resolve("rm.yaml"), "dataDir: rm\nkey: secret\n");
    Files.writeString(Files.createDirectory(root.resolve("rm")).resolve("admin.token"), "secret");
    Files.writeString(root.resolve("job.yaml"), "name: plain\n");
    store = NodeStore.open(root.resolve("nm"), false);
    Jdks jdks = new Jdks(List.of(Jdks.OWN), List.of());
    launcher = new Launcher(store, Cgroups.NONE, false, 0, jdks);
    sandboxes =
        launcher.open(
            new SandboxSettings(
                null, List.of(), List.of(root), Map.of("card", List.of("/dev/km{id}"))),
            settings);
    HostNeeds.that(sandboxes.noSandbox() == null, "a sandbox: " + sandboxes.noSandbox());
  }

  @AfterEach
  void close() throws IOException {
    launcher.close();
    store.close();
    ContainerRecovery.shutDown(root.resolve("nm"), Duration.ZERO);
    Disk.deleteTree(root.resolve("image")); // JUnit would warn of each link.
  }

  @Test
  void theDaemonsFilesStayHiddenInAFolderThatIsShown() throws IOException {
    assertThat(
            run(
                "cd '"
                    + root
                    + "'; cat key nm.yaml rm.yaml rm/admin.token job.yaml; ls nm nm/work"))
        .isEqualTo("name: plain\nnm:\nwork\n\nnm/work:\nc-1-1\n");
  }

  @Test
  void aFileUrlsReaderFindsNoHiddenFileEvenThroughAnotherProcess() throws IOException {
    Path viaProcess =
        Path.of("/proc/" + ProcessHandle.current().pid() + "/root" + root.resolve("key"));
    assertThat(viaProcess).hasContent("secret");
    List<String> command = new ArrayList<>(sandboxes.readerPrefix());
    command.addAll(List.of("cat", root + "/key", viaProcess.toString(), root + "/job.yaml"));
    assertThat(Programs.run(command, TIMEOUT).output())
        .doesNotContain("secret")
        .contains("name: plain");
  }

  @Test
  void onlyTheHolderOfADeviceHasItsFile() throws IOException {
    HostNeeds.that(Files.exists(Path.of("/dev/kmsg")), "/dev/kmsg");
    String script = "test -c /dev/kmsg && echo yes || echo no";
    assertThat(run(script)).isEqualTo("no\n");
    devices = Map.of("card", List.of("sg"));
    assertThat(run(script)).isEqualTo("yes\n");
  }

  @Test
  void theSandboxLastsUntilItsLastOrphanHasEnded() throws IOException {
    launch(Launch.of("sh", "-c", "sleep 600 >&- 2>&- &"), null);
    assertThat(launched.exited()).succeedsWithin(TIMEOUT);
    ProcessHandle init = init();
    assertThat(launched.process().members())
        .singleElement()
        .satisfies(orphan -> assertThat(orphan.parent()).contains(init));
    assertThat(end().succeeded()).isTrue();
    await().atMost(TIMEOUT).until(() -> !init.isAlive());
  }

  @Test
  void aTaskWhoseInitIsKilledWasInterruptedAndDidNotFail() throws IOException {
    launch(Launch.of("sleep", "600"), null);
    init().destroyForcibly();
    assertThat(end().cause()).isEqualTo(ExitEvidence.interruption("").cause());
  }

  @Test
  void aTaskCannotKillItsInit() throws IOException {
    assertThat(
            run(
                "kill -KILL 1; kill -TERM 1; until grep -q weft-init /proc/1/comm; do :; done; echo alive"))
        .isEqualTo("alive\n");
  }

  @Test
  void aWorkingDirectoryThatBecameALinkIsNotFollowed() throws IOException {
    run("cd ..; mv work old; ln -s '" + root + "/rm' work");
    launched.process().takeBackFiles();
    assertThat(store.folder().workDir(id)).isEmptyDirectory();
    assertThat(root.resolve("rm/admin.token")).exists();
  }

  @Test
  void aProgramThatOnlyTheHostHasIsNotFound() throws IOException {
    Path program = Files.copy(Path.of("/bin/true"), root.resolve("rm/true"), COPY_ATTRIBUTES);
    assertThatThrownBy(() -> launch(Launch.of(program.toString()), null))
        .isInstanceOf(LaunchFailure.class)
        .hasMessageContaining("not in the container's sandbox");
  }

  @Test
  void anImagesLinksDoNotLeadItsMountsOutside() throws IOException {
    LocalImage image = busybox("");
    Path outside = Files.createDirectory(root.resolve("outside"));
    for (String name :
        List.of("etc", "proc", "dev", "tmp", "var", "sys", root.getName(0).toString())) {
      Files.deleteIfExists(image.root().resolve(name));
      Files.createSymbolicLink(image.root().resolve(name), Path.of("../oldroot" + outside));
    }
    launch(inImage("sh", "-c", "cat /proc/self/comm >/dev/stdout; echo new >/file"), image);
    assertThat(end().succeeded()).isTrue();
    assertThat(output()).isEqualTo("cat\n");
    assertThat(outside).isEmptyDirectory();
    assertThat(image.root().resolve("file")).doesNotExist();
  }

  @Test
  void anImageGetsNoDangerousRightEvenAsRoot() throws IOException {
    launch(
        inImage(
            "sh",
            "-c",
            "busybox mount -t tmpfs x /tmp || busybox chroot / true || busybox mknod /n c 1 3 || busybox ls /proc/1/root/ || echo refused"),
        busybox(""));
    end();
    assertThat(output()).isEqualTo("refused\n");
  }

  @Test
  void aProgramIsLookedForThroughTheImagesOwnLinks() throws IOException {
    LocalImage image = busybox("");
    Files.createSymbolicLink(image.root().resolve("bin/perl"), Path.of("/usr/bin/perl"));
    Files.createSymbolicLink(image.root().resolve("sbin"), Path.of("sbin"));
    assertThatThrownBy(() -> launch(inImage("perl"), image))
        .hasMessage("command not found: perl in its image");
  }

  @Test
  void aWorkingFolderThatCannotBeMadeIsNotTheNodesFault() throws IOException {
    launch(
        Launch.ofImage(Image.of("localhost/busybox").withWorkdir("/bin/busybox"), "sh"),
        busybox(""));
    Exit exit = end();
    assertThat(exit.message()).contains("its image has no working folder /bin/busybox");
    assertThat(exit.excused()).isFalse();
  }

  @Test
  void aHostPathBehindALinkShowsNothingHiddenInAnImageOrOnTheHost() throws IOException {
    Path alias = Files.createSymbolicLink(root.resolve("zalias"), root);
    sandboxes =
        launcher.open(
            new SandboxSettings(null, List.of(), List.of(alias), Map.of()),
            root.resolve("nm.yaml"));
    String script = "cd '" + alias + "'; cat key rm/admin.token job.yaml";
    assertThat(run(script)).isEqualTo("name: plain\n");
    launch(inImage("sh", "-c", script), busybox(""));
    end();
    assertThat(output()).isEqualTo("name: plain\n");
  }

  @Test
  void anImagesFileThatHasNoNameCountsTowardsTheDisk() throws IOException {
    launch(
        inImage(
            "sh",
            "-c",
            "exec 3>/tmp/f; busybox rm /tmp/f; echo 12345 >&3; echo up; exec sleep 600"),
        busybox(""));
    await().atMost(TIMEOUT).until(() -> output().equals("up\n"));
    assertThat(DiskUsage.ofDiskWith(root).ofUnlinked(launched.process().members())).isEqualTo(6);
  }

  @Test
  void anImagesStopSignalReplacesSigterm() throws IOException {
    launch(
        inImage("sh", "-c", "trap 'echo usr1; exit' USR1; echo up; sleep 600 & wait"),
        busybox("SIGUSR1"));
    await().atMost(TIMEOUT).until(() -> output().equals("up\n"));
    launched.process().terminateMain();
    end();
    assertThat(output()).isEqualTo("up\nusr1\n");
  }

  private LocalImage busybox(String stopSignal) throws IOException {
    HostNeeds.that(
        sandboxes.noImages() == null && Files.exists(BUSYBOX),
        "a static busybox, and images: " + sandboxes.noImages());
    Path bin = Files.createDirectories(root.resolve("image/bin"));
    Files.copy(BUSYBOX, bin.resolve("busybox"), COPY_ATTRIBUTES);
    for (String name : List.of("sh", "cat", "sleep")) {
      Files.createSymbolicLink(bin.resolve(name), BUSYBOX);
    }
    return new LocalImage(
        "key",
        "digest",
        bin.getParent(),
        new ImageConfig(List.of(), List.of(), Map.of(), "", stopSignal));
  }

  private static Launch inImage(String... command) {
    return Launch.ofImage(Image.of("localhost/busybox"), command);
  }

  private String run(String script) throws IOException {
    launch(Launch.of("sh", "-c", script), null);
    end();
    return output();
  }

  private void launch(Launch launch, LocalImage image) throws IOException {
    id = new ContainerId(1, id.number() + 1);
    store.folder().createFor(id);
    Grant.Command work = new Grant.Command(new Task("task", 0, 1, 1), launch, "", false);
    ContainerOwner owner =
        new ContainerOwner(APP, "user", null, devices, Map.of(), null, List.of(), null);
    launched =
        launcher.launch(
            new LaunchContext(
                new Grant(id, APP, "user", "node", SIZE, work), work, owner, Map.of(), null, image),
            new ResourceGroup.Limits(SIZE, false, 100));
  }

  private Exit end() throws IOException {
    assertThat(launched.exited()).succeedsWithin(TIMEOUT);
    return launched.process().finish().orElseThrow();
  }

  private String output() throws IOException {
    return Files.readString(store.folder().log(APP, id, LogStream.STDOUT).path());
  }

  private ProcessHandle init() throws IOException {
    return ProcessHandle.of(SupervisorStatus.read(store.folder().status(id)).initPid())
        .orElseThrow();
  }
}
