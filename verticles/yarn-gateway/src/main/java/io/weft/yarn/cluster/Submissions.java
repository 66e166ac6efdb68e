package io.weft.yarn.cluster;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.weft.api.AppSpec;
import io.weft.api.ClusterNode;
import io.weft.api.Container;
import io.weft.api.CustomMaster;
import io.weft.api.Launch;
import io.weft.api.Refusal;
import io.weft.api.Resources;
import io.weft.api.Serving;
import io.weft.protocol.Versions;
import io.weft.yarn.master.MasterRequest;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.BiFunction;
import java.util.zip.GZIPInputStream;
import java.util.zip.GZIPOutputStream;
import org.apache.commons.lang3.StringUtils;
import org.apache.hadoop.yarn.api.records.ApplicationSubmissionContext;
import org.apache.hadoop.yarn.api.records.ResourceRequest;
import org.apache.hadoop.yarn.api.records.impl.pb.ApplicationSubmissionContextPBImpl;
import org.apache.hadoop.yarn.proto.YarnProtos;

/** Converts a YARN submission to the spec of a Weft app and back, so that the journal keeps it. */
final class Submissions {
  private static final String TYPE = "YARN_APPLICATION_TYPE";
  private static final String TAGS = "YARN_APPLICATION_TAGS";

  /** The whole submission, gzipped and in Base64. It is a secret, because it holds tokens. */
  private static final String SUBMISSION = "YARN_SUBMISSION";

  private static final String FORMAT = "YARN_SUBMISSION_VERSION";
  private static final int VERSION = 1;

  private static final int DEFAULT_ATTEMPTS = 2;
  private static final int MAX_ATTEMPTS = 100;

  private Submissions() {}

  static AppSpec specOf(ApplicationSubmissionContext context) throws IOException {
    if (context.getUnmanagedAM()
        || context.getReservationID() != null
        || !context.getApplicationTimeouts().isEmpty()) {
      throw Refusal.invalid(
          "Weft does not support "
              + (context.getUnmanagedAM()
                  ? "unmanaged masters"
                  : context.getReservationID() != null ? "reservations" : "applicationTimeouts"));
    }
    if (context.getAMContainerSpec() == null
        || context.getAMContainerSpec().getCommands().isEmpty()) {
      throw Refusal.invalid("the master's container needs a command");
    }
    ByteArrayOutputStream packed = new ByteArrayOutputStream();
    try (OutputStream out = new GZIPOutputStream(packed)) {
      ((ApplicationSubmissionContextPBImpl) context).getProto().writeTo(out);
    }
    Map<String, String> shown =
        Map.of(
            FORMAT,
            Integer.toString(VERSION),
            TYPE,
            StringUtils.defaultIfBlank(context.getApplicationType(), "YARN"),
            TAGS,
            String.join(",", new TreeSet<>(context.getApplicationTags())));
    Launch launch =
        Launch.of(context.getApplicationId().toString())
            .withEnv(shown)
            .withServing(Serving.DEFAULT)
            .withSecrets(
                Map.of(SUBMISSION, Base64.getEncoder().encodeToString(packed.toByteArray())));
    String name =
        StringUtils.abbreviate(
            StringUtils.defaultIfBlank(context.getApplicationName(), "N/A")
                .replaceAll("\\p{Cc}", " "),
            AppSpec.MAX_NAME_LENGTH);
    // Clients send "default" when their user has named no queue.
    String queue = StringUtils.defaultIfBlank(context.getQueue(), "default");
    int priority = context.getPriority() == null ? 0 : context.getPriority().getPriority();
    return AppSpec.ofMaster(name, new CustomMaster(launch, sizeOf(context), true))
        .withQueue(queue.equals("default") ? null : queue)
        .withPriority(priority == 0 ? null : priority);
  }

  static String idOf(AppSpec spec) {
    return launchOf(spec).command().get(0);
  }

  static String typeOf(AppSpec spec) {
    return launchOf(spec).env().getOrDefault(TYPE, "");
  }

  static Set<String> tagsOf(AppSpec spec) {
    return new TreeSet<>(
        List.of(StringUtils.split(launchOf(spec).env().getOrDefault(TAGS, ""), ',')));
  }

  static ApplicationSubmissionContext contextOf(AppSpec spec) throws IOException {
    Versions.require(
        "the submission",
        Long.parseLong(requireNonNull(launchOf(spec).env().get(FORMAT))),
        VERSION);
    try (InputStream in =
        new GZIPInputStream(
            new ByteArrayInputStream(
                Base64.getDecoder().decode(launchOf(spec).env().getOrDefault(SUBMISSION, ""))))) {
      return new ApplicationSubmissionContextPBImpl(
          YarnProtos.ApplicationSubmissionContextProto.parseFrom(in));
    }
  }

  static MasterRequest masterRequestOf(
      ApplicationSubmissionContext context, BiFunction<Container, ClusterNode, Launch> launch) {
    String workersLabel = StringUtils.defaultString(context.getNodeLabelExpression());
    return new MasterRequest(
        sizeOf(context),
        amResourceRequest(context)
            .map(ResourceRequest::getNodeLabelExpression)
            .orElse(workersLabel),
        workersLabel,
        context.getMaxAppAttempts() <= 0
            ? DEFAULT_ATTEMPTS
            : Math.min(MAX_ATTEMPTS, context.getMaxAppAttempts()),
        context.getKeepContainersAcrossApplicationAttempts(),
        context.getAttemptFailuresValidityInterval(),
        launch);
  }

  private static Resources sizeOf(ApplicationSubmissionContext context) {
    return YarnRecords.of(
        amResourceRequest(context)
            .map(ResourceRequest::getCapability)
            .orElseGet(context::getResource));
  }

  private static Optional<ResourceRequest> amResourceRequest(ApplicationSubmissionContext context) {
    return requireNonNullElse(context.getAMContainerResourceRequests(), List.<ResourceRequest>of())
        .stream()
        .findFirst();
  }

  private static Launch launchOf(AppSpec spec) {
    return requireNonNull(spec.master()).launch();
  }
}
