package io.weft.cli.options;

import static java.util.Objects.requireNonNull;

import io.weft.api.Image;
import io.weft.api.Refusal;
import io.weft.cli.client.LocalFiles;
import io.weft.cli.completion.Candidates;
import io.weft.cli.completion.Completes;
import java.nio.file.Path;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The options that run containers in an image. None takes a password, which ps would show. */
public final class ImageOptions {
  private static final String PASSWORD_VARIABLE = "WEFT_REGISTRY_PASSWORD";

  @Option(
      names = "--image",
      paramLabel = "REF",
      description =
          "An image to run in: NAME[:TAG] in a registry, oci-archive:PATH or docker-archive:PATH.")
  @Nullable String name;

  @Option(
      names = "--entrypoint",
      paramLabel = "PROGRAM",
      description = "A program in place of the image's ENTRYPOINT and CMD, or '' for none.")
  @Nullable String entrypoint;

  @Completes(Candidates.NOTHING)
  @Option(
      names = "--workdir",
      paramLabel = "FOLDER",
      description =
          "The folder in which the image's program starts. '.' is the one with its files.")
  @Nullable String workdir;

  @Completes(Candidates.NOTHING)
  @Option(
      names = "--registry-user",
      paramLabel = "USER",
      description =
          "Your user at the image's registry. The password is your " + PASSWORD_VARIABLE + ".")
  @Nullable String user;

  @Completes(Candidates.SECRETS)
  @Option(
      names = "--registry-secret",
      paramLabel = "SECRET",
      description = "Take that password from a secret of 'weft secret set' instead.")
  @Nullable String secret;

  /** Returns null without {@code --image}. */
  public @Nullable Image image(LocalFiles local) {
    if (name == null) {
      if (Stream.of(entrypoint, workdir, user, secret).anyMatch(Objects::nonNull)) {
        throw Refusal.invalid(
            "--entrypoint, --workdir, --registry-user and --registry-secret need --image");
      }
      return null;
    }
    Image image = withLogin(Image.parse(name.strip(), local::describe), local).withWorkdir(workdir);
    return entrypoint == null
        ? image
        : image.withEntrypoint(entrypoint.isEmpty() ? List.of() : List.of(entrypoint));
  }

  /** The path in an {@code --image} that names an archive. */
  public Path archivePath() {
    return Path.of(requireNonNull(name).split(":", 3)[1]);
  }

  private Image withLogin(Image image, LocalFiles local) {
    if (user == null) {
      if (secret != null) {
        throw Refusal.invalid("--registry-secret needs --registry-user");
      }
      return image;
    }
    if (secret != null) {
      return image.withStoredLogin(user, secret);
    }
    if (System.getenv().getOrDefault(PASSWORD_VARIABLE, "").isEmpty()) {
      throw Refusal.invalid(
          "--registry-user needs a password; export "
              + PASSWORD_VARIABLE
              + ", or give --registry-secret");
    }
    return image.withLogin(user, local.variable(PASSWORD_VARIABLE));
  }
}
