package io.weft.nm.sandbox;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** One container's sandbox, ready to be started. */
public final class Sandbox {
  /** A container that sees all of its host. */
  public static final Sandbox NONE =
      new Sandbox(List.of(), new Mounts(Map.of(Bubblewrap.ROOT, Mounts.Rule.WRITE)), null);

  private final List<String> command;
  private final Mounts mounts;
  private final @Nullable Path image;

  Sandbox(List<String> command, Mounts mounts, @Nullable Path image) {
    this.command = command;
    this.mounts = mounts;
    this.image = image;
  }

  /** bubblewrap and its options, or nothing for {@link #NONE}. */
  public List<String> command() {
    return command;
  }

  /** The folder of bubblewrap's that becomes the container's root. */
  public Path root() {
    return image == null ? Bubblewrap.ROOT : Bubblewrap.IMAGE_ROOT;
  }

  /** Where the node finds what the container has at an absolute path, if it has anything there. */
  public Optional<Path> find(Path inside) throws IOException {
    if (image == null) {
      return Files.exists(inside) && mounts.shows(inside.toRealPath())
          ? Optional.of(inside)
          : Optional.empty();
    }
    UnaryOperator<Path> onHost = path -> mounts.shows(path) ? path : Overlay.beneath(image, path);
    return Overlay.resolve(inside, onHost).map(onHost).filter(Files::exists);
  }

  public boolean hasImage() {
    return image != null;
  }
}
