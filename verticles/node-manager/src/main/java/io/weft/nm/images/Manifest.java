package io.weft.nm.images;

import com.fasterxml.jackson.databind.JsonNode;
import io.weft.protocol.Codec;
import java.util.List;
import java.util.stream.Stream;
import java.util.stream.StreamSupport;

/** Reads an image's manifest, or its index of a manifest for each platform. */
record Manifest(JsonNode json) {
  /** This node's platform, as registries spell it. */
  static final String PLATFORM = "linux/" + architecture(System.getProperty("os.arch"));

  static Manifest parse(byte[] bytes) throws PullFailure {
    return new Manifest(json(bytes, "manifest"));
  }

  static JsonNode json(byte[] bytes, String what) throws PullFailure {
    try {
      return Codec.decode(bytes, JsonNode.class);
    } catch (IllegalArgumentException e) {
      throw new PullFailure(PullFailure.Kind.REFUSED, "its " + what + " is not valid JSON");
    }
  }

  /** Refuses an image's configuration if it names another platform. */
  static void requirePlatform(JsonNode config) throws PullFailure {
    if (!fits(config)) {
      throw notForThisNode(List.of(config));
    }
  }

  boolean isIndex() {
    return json.has("manifests");
  }

  /** The digest of this node's manifest in an index. */
  String digestForThisNode() throws PullFailure {
    List<JsonNode> entries = elements(json.path("manifests")).toList();
    return entries.stream()
        .filter(entry -> fits(entry.path("platform")))
        .map(entry -> entry.path("digest").asText())
        .filter(digest -> digest.matches("sha\\d+:\\p{XDigit}+"))
        .findFirst()
        .orElseThrow(
            () -> notForThisNode(entries.stream().map(entry -> entry.path("platform")).toList()));
  }

  /** The bytes to download, or 0 if the manifest does not tell. */
  long layerBytes() {
    // An image may list a layer twice. A sum of doubles cannot overflow.
    return (long)
        elements(json.path("layers"))
            .distinct()
            .mapToDouble(layer -> Math.max(0, layer.path("size").asLong()))
            .sum();
  }

  static Stream<JsonNode> elements(JsonNode array) {
    return StreamSupport.stream(array.spliterator(), false);
  }

  private static boolean fits(JsonNode platform) {
    return platform.path("architecture").asText("").isEmpty() || nameOf(platform).equals(PLATFORM);
  }

  private static String nameOf(JsonNode platform) {
    return platform.path("os").asText("linux")
        + "/"
        + architecture(platform.path("architecture").asText());
  }

  private static PullFailure notForThisNode(List<JsonNode> platforms) {
    // Signatures and attestations stand in an index under the platform unknown/unknown.
    List<String> names =
        platforms.stream()
            .map(Manifest::nameOf)
            .filter(name -> name.matches("(?!unknown)\\w{1,20}/\\w{1,20}"))
            .distinct()
            .limit(10)
            .toList();
    return new PullFailure(
        PullFailure.Kind.OTHER_PLATFORM,
        "it is built for %s, and its node is %s"
            .formatted(names.isEmpty() ? "no platform" : String.join(", ", names), PLATFORM));
  }

  private static String architecture(String name) {
    return switch (name) {
      case "x86_64" -> "amd64";
      case "aarch64" -> "arm64";
      case "x86", "i386" -> "386";
      default -> name;
    };
  }
}
