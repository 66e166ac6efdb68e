package io.weft.nm.process;

import io.weft.api.ContainerId;
import io.weft.api.Refusal;
import io.weft.protocol.Codec;
import io.weft.protocol.LogStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/** The layout of a NodeManager's data folder. */
public record NodeFolder(Path root) {
  /** The version of every record in the folder. */
  static final int VERSION = 1;

  private record Versioned(int version) {}

  public Path log(ContainerId container, LogStream stream) {
    return logs().resolve(container + "." + stream);
  }

  public Path logs() {
    return root.resolve("logs");
  }

  public Path cache() {
    return root.resolve("cache");
  }

  Path nodeRecord() {
    return root.resolve("node.json");
  }

  Path supervisorScript() {
    return root.resolve("supervisor.sh");
  }

  Path containers() {
    return root.resolve("containers");
  }

  Path container(ContainerId id) {
    return containers().resolve(id.toString());
  }

  Path containerRecord(ContainerId id) {
    return container(id).resolve("container.json");
  }

  Path status(ContainerId id) {
    return container(id).resolve("status");
  }

  /** The zip of its outputs or its checkpoint. */
  public Path saved(ContainerId id) {
    return container(id).resolve("saved.zip");
  }

  public Path workDir(ContainerId id) {
    return container(id).resolve("work");
  }

  /** Reads a record, or throws {@link IllegalArgumentException} if the file holds none. */
  static <T> T read(Path file, Class<T> type) throws IOException {
    byte[] json = Files.readAllBytes(file);
    int version = Codec.decode(json, Versioned.class).version();
    if (version > VERSION) {
      throw Refusal.failed(
          file
              + " has format version "
              + version
              + ", and this Weft reads "
              + VERSION
              + "; upgrade Weft");
    }
    return Codec.decode(json, type);
  }
}
