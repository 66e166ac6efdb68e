package io.weft.nm.images;

import static io.weft.nm.images.PullFailure.Kind.REFUSED;
import static io.weft.nm.images.PullFailure.Kind.UNSUITABLE;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.weft.api.Image;
import io.weft.api.ImageReference;
import io.weft.cluster.host.DiskTask;
import io.weft.cluster.host.Programs;
import io.weft.protocol.Codec;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.Map;

/** Fetches one image from its registry or archive, and checks its digests. This blocks. */
final class Skopeo {
  /** Where {@link #copy} puts the image in its jail's home, and under which tag. */
  static final String LAYOUT = "layout:image";

  private static final String AUTH_FILE = "/dev/auth.json";
  private static final String NOT_SERVED = "the registry does not serve it";

  private final ImagePuller.Request request;

  Skopeo(ImagePuller.Request request) {
    this.request = request;
  }

  /** The manifest or index that {@code suffix} names, which is {@code :TAG} or {@code @DIGEST}. */
  byte[] manifest(String suffix, DiskTask watch) throws IOException {
    List<String> words = new ArrayList<>(List.of("inspect", "--raw"));
    words.addAll(registryArguments("--", suffix));
    return run(registryJail(), words, watch).outputOr(UNSUITABLE, NOT_SERVED);
  }

  /** Downloads this node's platform into {@code scratch}. Layers that are there already stay. */
  void copy(String digest, Path scratch, DiskTask watch) throws IOException {
    List<String> words = copying(registryArguments("--src-", "@" + digest));
    run(registryJail().mount(scratch, ""), words, watch).outputOr(UNSUITABLE, NOT_SERVED);
  }

  /** A killed {@link #copy} leaves these files behind, and the next one does not resume them. */
  void removePartialLayers(Path scratch, DiskTask watch) throws IOException {
    Jail.withPrograms(request.account())
        .mount(scratch, "")
        .run(watch, List.of("/bin/sh", "-c", "rm -f layout/oci-put-blob*"))
        .outputOr(PullFailure.Kind.NODE_FAULT, "its node cannot remove a partial layer");
  }

  void copy(Path archive, Path scratch, DiskTask watch) throws IOException {
    Image image = request.image();
    String chosen = image.nameInArchive() == null ? "" : ":" + image.nameInArchive();
    Jail jail = Jail.withPrograms(request.account()).mount(scratch, "").mount(archive, "archive");
    run(jail, copying(List.of(image.archiveFormat() + ":archive" + chosen)), watch)
        .outputOr(REFUSED, "it cannot be read as " + image.archiveFormat());
  }

  /** The configuration of the image in {@code scratch}, which the node must not read by itself. */
  byte[] config(Path scratch, DiskTask watch) throws IOException {
    Jail jail = Jail.withPrograms(request.account()).mount(scratch, "");
    return run(jail, List.of("inspect", "--config", "--raw", "oci:" + LAYOUT), watch)
        .outputOr(REFUSED, "it is no container image");
  }

  private static List<String> copying(List<String> source) {
    // Before 0.5, umoci reads no zstd. A layer that is gzip already is left as it is.
    List<String> words =
        new ArrayList<>(
            List.of("copy", "--quiet", "--remove-signatures", "--dest-compress-format=gzip"));
    words.addAll(source);
    words.add("oci:" + LAYOUT);
    return words;
  }

  private List<String> registryArguments(String prefix, String suffix) {
    ImageReference reference = requireNonNull(request.image().reference());
    // Only the debug log tells that skopeo is waiting out a rate limit.
    List<String> words = new ArrayList<>(List.of("--debug"));
    words.add(prefix + (request.image().user() == null ? "no-creds" : "authfile=" + AUTH_FILE));
    if (Registries.isLoopback(reference.registry())) {
      words.add(prefix + "tls-verify=false");
    }
    words.add("docker://" + reference.registry() + "/" + reference.repository() + suffix);
    return words;
  }

  /** The jail's home is empty, so skopeo finds no login of the node's own user there. */
  private Jail registryJail() {
    Image image = request.image();
    Jail jail = Jail.withHost(request.account()).env(request.env());
    if (image.user() == null) {
      return jail;
    }
    String login =
        Base64.getEncoder().encodeToString((image.user() + ":" + image.password()).getBytes(UTF_8));
    String registry = requireNonNull(image.reference()).registry();
    return jail.secretFile(
        AUTH_FILE, Codec.encode(Map.of("auths", Map.of(registry, Map.of("auth", login)))));
  }

  private static Jail.Result run(Jail jail, List<String> words, DiskTask watch) throws IOException {
    List<String> command = new ArrayList<>(List.of(Programs.named("skopeo")));
    command.addAll(words);
    return jail.run(watch, command);
  }
}
