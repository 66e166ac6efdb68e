package io.weft.api;

import io.weft.api.internal.SecretNames;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The OCI or Docker image that is a container's root.
 *
 * @param name a registry's reference, such as {@code python:3.13}, or {@code FORMAT:FILE} for an
 *     archive, with {@code :NAME} after it to choose among the archive's images
 * @param archive the upload that holds the image, or null for an image in a registry
 * @param user the user at the registry, or null to pull without a login
 * @param password the user's password, or null. Reports hide it.
 * @param storedPassword the name of the stored secret whose value becomes the password as the
 *     container starts, or null
 * @param entrypoint what replaces the image's ENTRYPOINT and clears its CMD, or null
 * @param workdir what replaces the image's WORKDIR, or null. A relative path lies beneath the
 *     container's working directory.
 */
public record Image(
    String name,
    @Nullable FileRef archive,
    @Nullable String user,
    @Nullable String password,
    @Nullable String storedPassword,
    @Nullable List<String> entrypoint,
    @Nullable String workdir) {
  private static final int MAX_NAME_LENGTH = 1000;
  private static final int MAX_USER_LENGTH = 255;

  /** Some registries take a whole key file or a signed token as the password. */
  public static final int MAX_PASSWORD_LENGTH = 32 * 1024;

  /** The formats of an archive. Each is written as skopeo names it. */
  public enum ArchiveFormat {
    OCI("oci-archive"),
    DOCKER("docker-archive");

    private final String transport;

    ArchiveFormat(String transport) {
      this.transport = transport;
    }

    @Override
    public String toString() {
      return transport;
    }
  }

  public Image {
    Checks.singleLine("an image's name", name, MAX_NAME_LENGTH);
    if (formatOf(name).isEmpty()) {
      ImageReference.parse(name);
      Checks.require(
          archive == null, "an archive's image is named oci-archive:FILE or docker-archive:FILE");
    } else {
      checkArchive(name, archive);
      Checks.require(user == null, "an archive takes no user or password");
    }
    checkLogin(user, password, storedPassword);
    if (entrypoint != null) {
      entrypoint = List.copyOf(entrypoint);
      Checks.require(
          entrypoint.isEmpty() || !entrypoint.get(0).isBlank(),
          "the entrypoint's program is empty; write [] for no entrypoint");
    }
    if (workdir != null) {
      Checks.singleLine("an image's workdir", workdir, MAX_NAME_LENGTH);
      if (!workdir.startsWith("/") && !workdir.matches("\\./*")) {
        workdir = Checks.relativePath("a relative workdir", workdir);
      }
    }
  }

  /** Refers to an image in a registry. */
  public static Image of(String reference) {
    return new Image(reference, null, null, null, null, null, null);
  }

  /** Refers to the only image in an uploaded archive. */
  public static Image of(ArchiveFormat format, FileRef upload) {
    return parse(format + ":" + upload.name().replace(':', '_'), path -> upload);
  }

  /**
   * Reads a registry's reference, {@code oci-archive:PATH[:NAME]} or {@code
   * docker-archive:PATH[:NAME]}.
   *
   * @param uploads returns the upload of the archive at a path
   */
  public static Image parse(String text, Function<String, FileRef> uploads) {
    if (formatOf(text).isEmpty()) {
      return of(text);
    }
    String[] parts = text.split(":", 3);
    Checks.require(!parts[1].isBlank(), "give the archive's path after '" + parts[0] + ":'");
    Checks.require(
        parts.length < 3 || !parts[2].startsWith("//"), "an archive is a local file, not a URL");
    FileRef upload = uploads.apply(parts[1]);
    Checks.require(
        !upload.unpack(), "'" + parts[1] + "' is a folder, and an archive is a tar file");
    // The folders say nothing about the image, and differ between two checkouts.
    parts[1] = parts[1].substring(parts[1].lastIndexOf('/') + 1);
    FileRef archive = new FileRef(parts[1], upload.sha256(), false, upload.url(), false, false);
    return new Image(String.join(":", parts), archive, null, null, null, null, null);
  }

  /** Returns where a registry keeps the image, or null for an archive. */
  public @Nullable ImageReference reference() {
    return archive == null ? ImageReference.parse(name) : null;
  }

  /** Returns what stays the same from one version to the next: the name without tag or digest. */
  public String unversionedName() {
    ImageReference where = reference();
    return where == null ? name.split(":", 3)[1] : where.registry() + "/" + where.repository();
  }

  /** Returns the archive's format, or null for an image in a registry. */
  public @Nullable ArchiveFormat archiveFormat() {
    return formatOf(name).orElse(null);
  }

  /** Returns which of the archive's images is meant, or null if the name does not say. */
  public @Nullable String nameInArchive() {
    String[] parts = name.split(":", 3);
    return archive != null && parts.length == 3 ? parts[2] : null;
  }

  /** Returns a copy that logs in to the registry with this password. */
  public Image withLogin(String newUser, String newPassword) {
    return new Image(name, archive, newUser, newPassword, null, entrypoint, workdir);
  }

  /** Returns a copy that logs in to the registry with the value of a stored secret. */
  public Image withStoredLogin(String newUser, String secretName) {
    return new Image(name, archive, newUser, null, secretName, entrypoint, workdir);
  }

  public Image withEntrypoint(@Nullable List<String> words) {
    return new Image(name, archive, user, password, storedPassword, words, workdir);
  }

  public Image withWorkdir(@Nullable String folder) {
    return new Image(name, archive, user, password, storedPassword, entrypoint, folder);
  }

  /** Leaves out the password. */
  @Override
  public String toString() {
    return name;
  }

  private static Optional<ArchiveFormat> formatOf(String name) {
    return Stream.of(ArchiveFormat.values())
        .filter(format -> name.startsWith(format + ":"))
        .findFirst();
  }

  private static void checkArchive(String name, @Nullable FileRef archive) {
    Checks.require(
        archive != null && archive.url() == null && !archive.unpack(),
        "an image's archive must be an upload, and is not unpacked");
    String[] parts = name.split(":", 3);
    Checks.require(
        parts.length < 3 || parts[2].matches("[A-Za-z0-9@][\\w.:/@+-]*+"),
        "the archive's path ends at its first ':', and what follows must name an image in it");
  }

  private static void checkLogin(
      @Nullable String user, @Nullable String password, @Nullable String storedPassword) {
    Checks.require(
        password == null || storedPassword == null,
        "give the registry's password or a stored secret, not both");
    Checks.require(
        (user == null) == (password == null && storedPassword == null),
        user == null
            ? "the registry's password needs a user"
            : "the registry's user needs a password; the image's USER cannot be set");
    if (user != null) {
      Checks.singleLine("the registry's user", user, MAX_USER_LENGTH);
      Checks.require(!user.contains(":"), "the registry's user cannot hold a ':'");
    }
    if (password != null) {
      Checks.range(
          "the length of the registry's password", password.length(), 1, MAX_PASSWORD_LENGTH);
    }
    if (storedPassword != null) {
      SecretNames.check(storedPassword);
    }
  }
}
