package io.weft.nm.images;

import static io.weft.nm.images.PullFailure.Kind.OTHER_PLATFORM;
import static io.weft.nm.images.PullFailure.Kind.REFUSED;
import static io.weft.nm.images.PullFailure.Kind.UNSUITABLE;
import static java.nio.file.LinkOption.NOFOLLOW_LINKS;
import static org.assertj.core.api.Assertions.assertThat;

import io.weft.api.FileRef;
import io.weft.api.Image;
import io.weft.api.Sizes;
import io.weft.cluster.host.Disk;
import io.weft.cluster.host.FileOwners;
import io.weft.cluster.host.Programs;
import io.weft.nm.images.MockRegistry.Format;
import io.weft.protocol.Codec;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** What becomes of an image's layers and configuration. */
class ImageContentTest extends PullFixture {
  private static final byte[] TEXT = {'x'};

  @Test
  void layersKeepTheirMeaning() throws IOException {
    Layer lower =
        new Layer()
            .file("gone", "old")
            .file("early/old", "old")
            .file("late/old", "old")
            .file("again", "old")
            .file("etc/passwd", "root:x:0:0::/root:/bin/sh")
            .folder("etc", 0555)
            .folder("tmp", 01777)
            .file("tool", TEXT, 0751)
            .hardLink("twin", "tool")
            .symlink("link", "/tool")
            .device("null");
    Layer upper =
        new Layer()
            .file(".wh.gone", "")
            .file("early/.wh..wh..opq", "")
            .file("early/new", "new")
            .file("late/new", "new")
            .file("late/.wh..wh..opq", "")
            .file("again", "new")
            .file(".wh.again", "");
    Path root = pull(registry.push(lower, upper)).root();

    assertThat(namesIn(root))
        .containsExactly("again", "early", "etc", "late", "link", "null", "tmp", "tool", "twin");
    assertThat(List.of(namesIn(root.resolve("early")), namesIn(root.resolve("late"))))
        .containsOnly(List.of("new"));
    assertThat(root.resolve("again")).hasContent("new");
    assertThat(Files.isSameFile(root.resolve("tool"), root.resolve("twin"))).isTrue();
    assertThat(Files.readSymbolicLink(root.resolve("link"))).hasToString("/tool");
    assertThat(List.of(modeOf(root, "tool"), modeOf(root, "tmp"), modeOf(root, "etc")))
        .containsExactly(0751, 01777, 0555);
    assertThat(root.resolve("null")).isRegularFile();
    int uid = account == null ? FileOwners.uidOf(folder) : account.uid();
    assertThat(FileOwners.uidOf(root.resolve("tool"))).isEqualTo(uid);
    assertThat(root.resolve("etc/passwd"))
        .content()
        .startsWith("root:x:0:0::/root:/bin/sh\n")
        .contains(":x:" + uid + ":");
    assertThat(namesIn(root.getParent())).containsExactly("config.json", "rootfs");
  }

  /** As the node's own user, who could write to all these places. */
  @Test
  void noNameOrLinkLeadsOutOfTheTree() throws IOException {
    account = null;
    Path outside = Files.createDirectory(folder.resolve("outside"));
    Path kept = Files.writeString(outside.resolve("kept"), "of the host");
    Layer layer =
        new Layer()
            .file("../../outside/dots", "x")
            .symlink("absolute", outside)
            .file("absolute/planted", "x")
            .file("absolute/.wh.kept", "")
            .symlink("relative", "../../outside")
            .file("relative/planted", "x")
            .symlink("etc/passwd", kept)
            .file("lists/group", "staff:x:77777:\n")
            .symlink("etc/group", "/lists/group");
    Path root = pull(registry.push(layer)).root();

    assertThat(root.resolve("etc/passwd"))
        .content()
        .startsWith(System.getProperty("user.name") + ":x:");
    assertThat(root.resolve("etc/group")).content().startsWith("staff:x:77777:\n").hasLineCount(2);
    assertFails(
        () -> pull(registry.push(new Layer().hardLink("stolen", kept))),
        REFUSED,
        "it cannot be unpacked");
    assertThat(Disk.list(outside)).containsExactly(kept);
    assertThat(kept).hasContent("of the host");
  }

  @ParameterizedTest
  @EnumSource(names = {"OCI_ZSTD", "DOCKER_V2"})
  void otherFormatsGiveTheSameFilesAndConfiguration(Format format) throws IOException {
    Map<String, ?> config =
        Map.of(
            "Entrypoint", List.of("/init", "--"),
            "Cmd", List.of("serve"),
            "Env", List.of("A=old", "A=b=c", "EMPTY=", "UNSET"),
            "WorkingDir", "/srv",
            "StopSignal", "SIGQUIT");
    LocalImage image =
        pull(registry.push(format, Manifest.PLATFORM, config, new Layer().file("a", "b")));

    assertThat(image.root().resolve("a")).hasContent("b");
    assertThat(image.config())
        .isEqualTo(
            new ImageConfig(
                List.of("/init", "--"),
                List.of("serve"),
                Map.of("A", "b=c", "EMPTY", ""),
                "/srv",
                "SIGQUIT"));
  }

  @Test
  void aNulCharacterNeverReachesACommandLine() {
    assertFails(
        () -> ImageConfig.of(Codec.tree(Map.of("Cmd", List.of("a\0b")))),
        REFUSED,
        "its Cmd holds a NUL");
  }

  @ParameterizedTest
  @EnumSource
  void anArchiveIsUnpackedAndDeleted(Image.ArchiveFormat format) throws IOException {
    registry.push(new Layer().file("a", "b"));
    ImageFolder draft = newDraft();
    Programs.require(
        List.of(
            Programs.named("skopeo"),
            "copy",
            "--src-no-creds",
            "--src-tls-verify=false",
            "docker://" + registry.image(""),
            format + ":" + draft.archive() + ":app:1"));
    Image image = Image.parse(format + ":a.tar:app:1", ImageContentTest::upload);

    assertThat(pull(image, "", draft).root().resolve("a")).hasContent("b");
    assertThat(namesIn(draft.path())).containsExactly("config.json", "rootfs");
  }

  @Test
  void aFileThatIsNoArchiveIsRefused() throws IOException {
    ImageFolder draft = newDraft();
    Files.write(draft.archive(), new Layer().file("a", "b").tar());
    Image image = Image.parse("docker-archive:a.tar", ImageContentTest::upload);

    assertFails(() -> pull(image, "", draft), REFUSED, "it cannot be read as docker-archive");
  }

  @Test
  void anIndexGivesTheNodesPlatform() throws IOException {
    String index = registry.pushIndex("linux/mips", Manifest.PLATFORM, "unknown/unknown");

    assertThat(puller.resolve(request(registry.image("")))).isEqualTo(index);
    assertThat(pull(index).root().resolve("platform")).hasContent(Manifest.PLATFORM);
  }

  @Test
  void anImageForAnotherPlatformSaysSo() {
    String cause = "it is built for linux/mips, and its node is " + Manifest.PLATFORM;
    String index = registry.pushIndex("linux/mips", "unknown/unknown");
    String single =
        registry.push(Format.OCI_GZIP, "linux/mips", Map.of(), new Layer().file("a", "b"));

    assertFails(() -> pull(index), OTHER_PLATFORM, cause);
    assertFails(() -> pull(single), OTHER_PLATFORM, cause);
  }

  @Test
  void aTinyImageCannotUnpackBeyondTheLimit() {
    Layer zeros = new Layer().file("closed/zeros", new byte[2 << 20], 0644).folder("closed", 0);
    Layer empties = new Layer();
    IntStream.range(0, 300).forEach(number -> empties.file("file" + number, ""));

    for (Layer layer : List.of(zeros, empties)) {
      assertFails(
          () -> pull(registry.push(layer)),
          UNSUITABLE,
          "it takes over 1 MiB (the node's 'files.maxSize')");
    }
  }

  @Test
  void aToolIsStoppedWhileItStillWrites() {
    Watchdog watchdog =
        new Watchdog(() -> {}, System::nanoTime)
            .measuring(
                folder,
                bytes -> {
                  if (bytes > Sizes.MIB) {
                    throw new PullFailure(UNSUITABLE, "too large");
                  }
                });
    String writer =
        "mkdir closed; exec >closed/file; chmod 0 closed; head -c 2M /dev/zero; sleep 60";

    assertFails(
        () ->
            Jail.withPrograms(null)
                .mount(folder, "")
                .run(watchdog, List.of("/bin/sh", "-c", writer)),
        UNSUITABLE,
        "too large");
  }

  private static FileRef upload(String name) {
    return new FileRef(name, "0".repeat(64), false);
  }

  private static List<String> namesIn(Path parent) throws IOException {
    return Disk.list(parent).stream().map(path -> path.getFileName().toString()).toList();
  }

  private static int modeOf(Path root, String name) throws IOException {
    return (int) Files.getAttribute(root.resolve(name), "unix:mode", NOFOLLOW_LINKS) & 07777;
  }
}
