package io.weft.yarn.rest;

import static java.util.stream.Collectors.toSet;

import io.weft.protocol.document.Section;
import io.weft.protocol.document.Value;
import io.weft.yarn.cluster.LaunchTranslator;
import java.io.IOException;
import java.net.URI;
import java.nio.ByteBuffer;
import java.util.Base64;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Function;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.security.Credentials;
import org.apache.hadoop.security.token.Token;
import org.apache.hadoop.yarn.api.records.ApplicationId;
import org.apache.hadoop.yarn.api.records.ApplicationSubmissionContext;
import org.apache.hadoop.yarn.api.records.ContainerLaunchContext;
import org.apache.hadoop.yarn.api.records.LocalResource;
import org.apache.hadoop.yarn.api.records.LocalResourceType;
import org.apache.hadoop.yarn.api.records.LocalResourceVisibility;
import org.apache.hadoop.yarn.api.records.Priority;
import org.apache.hadoop.yarn.api.records.Resource;
import org.apache.hadoop.yarn.api.records.URL;

/** Reads the JSON with which a REST client submits an app. */
final class SubmissionJson {
  private SubmissionJson() {}

  static ApplicationSubmissionContext read(Value body) throws IOException {
    Section app =
        body.section(
            "application-id",
            "application-name",
            "queue",
            "priority",
            "application-type",
            "max-app-attempts",
            "am-container-spec",
            "resource",
            "application-tags",
            "unmanaged-AM",
            "keep-containers-across-application-attempts",
            "app-node-label-expression",
            "attempt-failures-validity-interval",
            "cancel-tokens-when-complete");
    Section size = app.require("resource").section("memory", "vCores");
    ApplicationSubmissionContext context =
        ApplicationSubmissionContext.newInstance(
            app.require("application-id").as(ApplicationId::fromString),
            app.text("application-name").orElse(null),
            app.text("queue").orElse(null),
            Priority.newInstance(app.integer("priority", Integer.MIN_VALUE, Integer.MAX_VALUE, 0)),
            launch(app.require("am-container-spec")),
            app.flag("unmanaged-AM", false),
            true,
            app.integer("max-app-attempts", 0, Integer.MAX_VALUE, 0),
            Resource.newInstance(
                size.require("memory").integer(0, Integer.MAX_VALUE),
                size.integer("vCores", 0, Integer.MAX_VALUE, 1)),
            app.text("application-type").orElse(null),
            app.flag("keep-containers-across-application-attempts", false));
    context.setApplicationTags(
        app.at("application-tags").section("tag").at("tag").items().stream()
            .map(Value::text)
            .collect(toSet()));
    context.setNodeLabelExpression(app.text("app-node-label-expression").orElse(null));
    context.setAttemptFailuresValidityInterval(
        app.integer("attempt-failures-validity-interval", -1, Integer.MAX_VALUE, -1));
    return context;
  }

  private static ContainerLaunchContext launch(Value value) throws IOException {
    Section spec =
        value.section("commands", "environment", "local-resources", "service-data", "credentials");
    Section given = spec.at("credentials").section("tokens", "secrets");
    Credentials credentials = new Credentials();
    entries(given.at("secrets"), SubmissionJson::bytes)
        .forEach((name, secret) -> credentials.addSecretKey(new Text(name), secret));
    for (Map.Entry<String, String> encoded : entries(given.at("tokens"), Value::text).entrySet()) {
      Token<?> token = new Token<>();
      token.decodeFromUrlString(encoded.getValue());
      credentials.addToken(new Text(encoded.getKey()), token);
    }
    return ContainerLaunchContext.newInstance(
        entries(spec.at("local-resources"), SubmissionJson::resource),
        entries(spec.at("environment"), Value::text),
        spec.require("commands").section("command").require("command").items().stream()
            .map(Value::text)
            .toList(),
        entries(spec.at("service-data"), data -> ByteBuffer.wrap(bytes(data))),
        ByteBuffer.wrap(LaunchTranslator.bytesOf(credentials)),
        Map.of());
  }

  private static LocalResource resource(Value value) {
    Section file = value.section("resource", "type", "visibility", "size", "timestamp", "pattern");
    return LocalResource.newInstance(
        file.require("resource").as(url -> URL.fromURI(URI.create(url))),
        file.get("type", LocalResourceType::valueOf).orElse(LocalResourceType.FILE),
        file.get("visibility", LocalResourceVisibility::valueOf)
            .orElse(LocalResourceVisibility.APPLICATION),
        file.get("size", Long::valueOf).orElse(0L),
        file.get("timestamp", Long::valueOf).orElse(0L));
  }

  private static byte[] bytes(Value value) {
    return value.as(text -> Base64.getDecoder().decode(text.replace('-', '+').replace('_', '/')));
  }

  /** JAXB writes a map as a list of entries. */
  private static <T> Map<String, T> entries(Value map, Function<Value, T> reader) {
    Map<String, T> entries = new TreeMap<>();
    for (Value item : map.section("entry").at("entry").items()) {
      Section entry = item.section("key", "value");
      entries.put(entry.require("key").text(), reader.apply(entry.require("value")));
    }
    return entries;
  }
}
