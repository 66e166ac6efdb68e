package io.weft.nm.volumes;

import static org.assertj.core.api.Assertions.assertThat;

import io.weft.nm.store.NodeFolder;
import io.weft.protocol.VolumeInfo;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class VolumeFoldersTest {
  private static final VolumeInfo VOLUME =
      new VolumeInfo("data-1a-7", "ann", "shop", "db", 0, "data", "team");

  /** A record as version 2 of the node's folder stores it. Never rewrite it. */
  private static final String SAMPLE =
      """
      {"version":2,"volume":{"id":"data-1a-7","owner":"ann","app":"shop","service":"db",
       "index":0,"volume":"data","group":"team"}}""";

  @TempDir Path root;

  @Test
  void aVolumeCountsOnlyWithBothItsDataAndASoundRecord() throws IOException {
    Path data = Files.createDirectories(root.resolve("data-1a-7/data"));
    assertThat(new VolumeFolders(root).list()).isEmpty();
    Files.writeString(data.resolveSibling("volume.json"), "{");
    assertThat(new VolumeFolders(root).list()).isEmpty();

    Files.writeString(data.resolveSibling("volume.json"), SAMPLE);
    VolumeFolders folders = new VolumeFolders(root);
    assertThat(folders.list()).containsExactly(VOLUME);
    Files.delete(data);
    assertThat(folders.list()).isEmpty();
  }

  @Test
  void aDeletionFollowsNoLinkAndIsFinishedByTheNextNodeManager() throws IOException {
    Path other =
        Files.writeString(Files.createDirectory(root.resolve("other")).resolve("file"), "kept");
    VolumeFolders folders = new VolumeFolders(root.resolve("volumes"));
    folders.create(VOLUME, null);
    Files.createSymbolicLink(folders.open(VOLUME, null).resolve("link"), other.getParent());

    folders.delete(VOLUME.id());
    assertThat(folders.list()).isEmpty();
    new VolumeFolders(root.resolve("volumes")).removeDeleted();

    assertThat(root.resolve("volumes")).isEmptyDirectory();
    assertThat(other).hasContent("kept");
  }

  @Test
  void aCopyOfANodesFolderKeepsItsVolumesButDoesNotOfferThem() throws IOException {
    Path original = Files.createDirectory(root.resolve("original"));
    Path copy = Files.createDirectory(root.resolve("copy"));
    NodeFolder.create(original, false);
    Files.copy(original.resolve("origin"), copy.resolve("origin"));
    new VolumeFolders(copy.resolve("volumes")).create(VOLUME, null);

    assertThat(new VolumeFolders(NodeFolder.create(copy, false).volumes()).list()).isEmpty();
    assertThat(copy)
        .isDirectoryRecursivelyContaining("glob:**/volumes.copied-*/data-1a-7/volume.json");
  }
}
