package io.weft.protocol.document;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.fasterxml.jackson.databind.util.RawValue;
import com.fasterxml.jackson.dataformat.yaml.YAMLGenerator;
import com.fasterxml.jackson.dataformat.yaml.YAMLMapper;
import io.weft.api.Sizes;
import io.weft.protocol.Codec;
import java.io.UncheckedIOException;

/** Lays out the JSON of a spec that the API has shown, as text that reads back as the same spec. */
public final class SpecText {
  private SpecText() {}

  public static String json(byte[] spec) {
    return treeOf(spec).toPrettyString();
  }

  /**
   * All text is quoted, since YAML would read a bare {@code 1e3} or {@code null} as something else.
   */
  public static String yaml(byte[] spec) {
    JsonNode tree = treeOf(spec);
    for (JsonNode launch : Secrets.launchesIn(tree)) {
      if (launch instanceof ObjectNode keys) {
        keys.properties()
            .removeIf(key -> key.getValue().isContainerNode() && key.getValue().isEmpty());
        long memoryBytes = keys.path("memory").asLong();
        if (memoryBytes % Sizes.MIB == 0) {
          keys.put("memory", memoryBytes / Sizes.MIB + "MiB");
        }
      }
    }
    try {
      return YAMLMapper.builder()
          .enable(YAMLGenerator.Feature.INDENT_ARRAYS_WITH_INDICATOR)
          .disable(YAMLGenerator.Feature.WRITE_DOC_START_MARKER, YAMLGenerator.Feature.SPLIT_LINES)
          .build()
          .writeValueAsString(tree)
          .stripTrailing();
    } catch (JsonProcessingException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static JsonNode treeOf(byte[] spec) {
    return Codec.exactTree(new RawValue(new String(spec, UTF_8)));
  }
}
