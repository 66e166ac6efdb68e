package io.weft.web;

import static java.util.Map.entry;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.dataformat.yaml.YAMLMapper;
import io.weft.protocol.Codec;
import io.weft.protocol.document.QueueText;
import io.weft.protocol.report.AppReport;
import io.weft.protocol.report.AppUpdate;
import io.weft.protocol.report.AuditReport;
import io.weft.protocol.report.ClusterReport;
import io.weft.protocol.report.DryRunReport;
import io.weft.protocol.report.EndpointReport;
import io.weft.protocol.report.EventReport;
import io.weft.protocol.report.KnownTokenReport;
import io.weft.protocol.report.NodeReport;
import io.weft.protocol.report.QueueFileReport;
import io.weft.protocol.report.QueueReport;
import io.weft.protocol.report.SavedFiles;
import io.weft.protocol.report.ScheduleChange;
import io.weft.protocol.report.SecretReport;
import io.weft.protocol.report.StorageReport;
import io.weft.protocol.report.SubmitReport;
import io.weft.protocol.report.TokenReport;
import io.weft.protocol.report.UsageReport;
import io.weft.protocol.report.VolumeReport;
import java.io.IOException;
import java.lang.reflect.ParameterizedType;
import java.lang.reflect.RecordComponent;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Compares the OpenAPI description with the routes and the reports. */
class DescriptionTest extends ServedApi {
  private static final String DESCRIBED =
      "(/health|/ready|/metrics|/api/v1/(?!apps/:app/master).*)";

  private final Map<String, JsonNode> operations = new TreeMap<>();
  private JsonNode description;

  @BeforeEach
  void fetch() throws IOException {
    description = new YAMLMapper().readTree(send("GET", "/api/v1/openapi.yaml", "").body());
    for (Map.Entry<String, JsonNode> path : description.required("paths").properties()) {
      path.getValue().properties().stream()
          .filter(method -> !method.getKey().equals("parameters"))
          .forEach(
              method ->
                  operations.put(
                      method.getKey().toUpperCase(Locale.ROOT)
                          + " "
                          + path.getKey().replaceAll("\\{(\\w+)}", ":$1"),
                      method.getValue()));
    }
  }

  @Test
  void itHasEveryRouteButThoseOfThePagesAndTheSdk() {
    assertThat(operations.keySet())
        .containsExactlyInAnyOrderElementsOf(
            routes().filter(route -> route.matches("\\w+ " + DESCRIBED)).toList());
  }

  @Test
  void withoutATokenOnlyThoseAnswerThatSaySo() {
    authorization = "";
    List<String> answering = new ArrayList<>();
    for (String route : routes().toList()) {
      String[] parts = route.replace(":sha256", "0".repeat(64)).replaceAll(":\\w+", "x").split(" ");
      if (send(parts[0], parts[1], "").statusCode() != 401) {
        answering.add(route);
      }
    }

    assertThat(answering)
        .containsExactlyInAnyOrder("GET /health", "GET /ready")
        .containsExactlyInAnyOrderElementsOf(
            operations.keySet().stream()
                .filter(route -> operations.get(route).has("security"))
                .toList());
    assertThat(
            Stream.of("POST", "PUT", "DELETE", "PATCH", "OPTIONS", "TRACE")
                .map(method -> send(method, "/", "").statusCode()))
        .containsOnly(401);
  }

  @Test
  void everyReferenceLeadsSomewhere() {
    assertThat(description.findValuesAsText("$ref"))
        .isNotEmpty()
        .allMatch(target -> description.at(target.substring(1)).isObject());
  }

  @Test
  void theSchemasHaveTheFieldsOfTheReports() {
    Map.<String, Class<?>>ofEntries(
            entry("App", AppReport.class),
            entry("AppUpdate", AppUpdate.class),
            entry("AuditLine", AuditReport.class),
            entry("Secret", SecretReport.class),
            entry("Token", TokenReport.class),
            entry("KnownToken", KnownTokenReport.class),
            entry("QueueText", QueueText.class),
            entry("UserUsage", UsageReport.class),
            entry("UserStorage", StorageReport.class),
            entry("Change", SubmitReport.class),
            entry("DryRun", DryRunReport.class),
            entry("Cluster", ClusterReport.class),
            entry("ServiceEndpoint", EndpointReport.class),
            entry("Event", EventReport.class),
            entry("Node", NodeReport.class),
            entry("ScheduleChange", ScheduleChange.class),
            entry("Volume", VolumeReport.class),
            entry("Output", SavedFiles.class),
            entry("Queue", QueueReport.class),
            entry("QueueFile", QueueFileReport.class))
        .forEach((name, report) -> compare(description.at("/components/schemas/" + name), report));
  }

  private void compare(JsonNode schema, Class<?> report) {
    JsonNode properties = schema.required("properties");
    assertThat(properties.fieldNames())
        .toIterable()
        .as("%s", report)
        .containsExactlyInAnyOrderElementsOf(
            Stream.of(report.getRecordComponents()).map(RecordComponent::getName).toList());
    for (RecordComponent component : report.getRecordComponents()) {
      JsonNode property = properties.get(component.getName());
      Class<?> type =
          component.getGenericType() instanceof ParameterizedType list
              ? (Class<?>) list.getActualTypeArguments()[0]
              : component.getType();
      if (property.findValue("$ref") != null) {
        compare(description.at(property.findValue("$ref").asText().substring(1)), type);
      } else if (type.isEnum()) {
        assertThat(property.required("enum"))
            .filteredOn(JsonNode::isTextual)
            .containsExactlyInAnyOrderElementsOf(Codec.tree(type.getEnumConstants()));
      }
    }
  }
}
