package io.weft.it.yarn;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.toMap;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.weft.it.support.Eventually;
import io.weft.it.support.Weft;
import java.io.IOException;
import java.net.HttpURLConnection;
import java.net.URL;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.mapred.ShuffleHandler;
import org.apache.hadoop.mapreduce.security.SecureShuffleUtils;
import org.apache.hadoop.mapreduce.security.token.JobTokenSecretManager;
import org.apache.hadoop.security.Credentials;
import org.apache.hadoop.security.token.Token;
import org.apache.hadoop.yarn.api.ApplicationClientProtocol;
import org.apache.hadoop.yarn.api.ApplicationMasterProtocol;
import org.apache.hadoop.yarn.api.ContainerManagementProtocol;
import org.apache.hadoop.yarn.api.protocolrecords.AllocateRequest;
import org.apache.hadoop.yarn.api.protocolrecords.FinishApplicationMasterRequest;
import org.apache.hadoop.yarn.api.protocolrecords.GetNewApplicationRequest;
import org.apache.hadoop.yarn.api.protocolrecords.GetNewReservationRequest;
import org.apache.hadoop.yarn.api.protocolrecords.KillApplicationRequest;
import org.apache.hadoop.yarn.api.protocolrecords.StopContainersRequest;
import org.apache.hadoop.yarn.api.protocolrecords.SubmitApplicationRequest;
import org.apache.hadoop.yarn.api.records.ApplicationId;
import org.apache.hadoop.yarn.api.records.ApplicationReport;
import org.apache.hadoop.yarn.api.records.ApplicationSubmissionContext;
import org.apache.hadoop.yarn.api.records.Container;
import org.apache.hadoop.yarn.api.records.ContainerExitStatus;
import org.apache.hadoop.yarn.api.records.ContainerLaunchContext;
import org.apache.hadoop.yarn.api.records.ContainerStatus;
import org.apache.hadoop.yarn.api.records.FinalApplicationStatus;
import org.apache.hadoop.yarn.api.records.NodeState;
import org.apache.hadoop.yarn.api.records.Resource;
import org.apache.hadoop.yarn.api.records.ResourceRequest;
import org.apache.hadoop.yarn.api.records.SerializedException;
import org.apache.hadoop.yarn.api.records.YarnApplicationState;
import org.apache.hadoop.yarn.conf.YarnConfiguration;
import org.apache.hadoop.yarn.exceptions.ApplicationMasterNotRegisteredException;
import org.apache.hadoop.yarn.exceptions.InvalidApplicationMasterRequestException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** The client, master and container protocols, through Hadoop's own stubs. */
class ProtocolsIT {
  private static final String QUEUES =
      "preemption: {grace: 2s}\nqueues: {default: {}, urgent: {guarantee: 50%}}";

  @RegisterExtension static final SharedCluster CLUSTER = new SharedCluster();

  @Test
  void rowsForTheSameContainersGetThemOnceAndTheirEndsArePassedOn() throws Exception {
    Puppet master = new Puppet(CLUSTER).register();

    master.beat(Puppet.row("127.0.0.1", 2), Puppet.row("/default-rack", 2), Puppet.row("*", 2));
    master.beatUntil(master.granted, 2);
    Container failing = master.granted.get(0);
    Container stopped = master.granted.get(1);
    master.start(failing, "echo $CONTAINER_ID > <LOG_DIR>/stdout; exit 7");
    master.start(stopped, "sleep 600");
    master
        .nodeOf(stopped)
        .stopContainers(StopContainersRequest.newInstance(List.of(stopped.getId())));
    master.beatUntil(master.ended, 2);

    assertThat(master.granted)
        .hasSize(2)
        .allMatch(
            each -> each.getPriority().getPriority() == 20 && each.getAllocationRequestId() == 5);
    assertThat(
            master.ended.stream()
                .collect(toMap(ContainerStatus::getContainerId, ContainerStatus::getExitStatus)))
        .isEqualTo(
            Map.of(failing.getId(), 7, stopped.getId(), ContainerExitStatus.KILLED_BY_APPMASTER));
    assertThat(master.beat().getAvailableResources()).isEqualTo(Resource.newInstance(2048 - 64, 7));
    assertThat(CLUSTER.weft.run("logs", "last")).contains(failing.getId().toString());

    master.manager.finishApplicationMaster(
        FinishApplicationMasterRequest.newInstance(FinalApplicationStatus.FAILED, "no luck", ""));

    assertThat(CLUSTER.report(master.app))
        .extracting(
            ApplicationReport::getYarnApplicationState,
            ApplicationReport::getFinalApplicationStatus,
            ApplicationReport::getDiagnostics)
        .containsExactly(YarnApplicationState.FINISHED, FinalApplicationStatus.FAILED, "no luck");
  }

  @Test
  void itsOwnerCannotTakeTheGatewaysPlaceAsTheMaster() throws Exception {
    Puppet master = new Puppet(CLUSTER).register();

    assertThat(CLUSTER.api.send("POST", "/apps/last/master", "").statusCode()).isEqualTo(400);

    master.beat(Puppet.row("*", 1));
    master.beatUntil(master.granted, 1);
  }

  @Test
  void aMasterRegistersFirstAndARepeatedHeartbeatGetsTheSameAnswer() throws Exception {
    Puppet master = new Puppet(CLUSTER);
    assertThatThrownBy(master::beat).isInstanceOf(ApplicationMasterNotRegisteredException.class);
    master.register().beat(Puppet.row("*", 1));
    master.beatUntil(master.granted, 1);

    master.responseId--;

    assertThat(master.beat().getAllocatedContainers()).containsExactly(master.granted.get(0));
    master.responseId += 5;
    assertThatThrownBy(master::beat).isInstanceOf(InvalidApplicationMasterRequestException.class);
  }

  @Test
  void aMasterHearsOfPreemptionAndThenOfTheContainersEnd() throws Exception {
    CLUSTER.weft.write("queues.yaml", QUEUES);
    CLUSTER.weft.run("queues", "apply", "queues.yaml");
    Puppet master = new Puppet(CLUSTER).register();
    master.beat(Puppet.row("*", 7));
    master.beatUntil(master.granted, 7);
    for (Container each : master.granted) {
      master.start(each, "sleep 600");
    }

    CLUSTER.api.submit("queue: urgent\ntasks: {a: {command: [sleep, '600'], cpus: 0.5}}");

    Eventually.holds(() -> assertThat(master.beat().getPreemptionMessage()).isNotNull());
    Eventually.holds(
        () -> {
          master.beat();
          assertThat(master.ended)
              .extracting(ContainerStatus::getExitStatus)
              .containsOnly(ContainerExitStatus.PREEMPTED);
        });
  }

  @Test
  void aMasterHearsOfANodeThatGoesAndIsNotBlamedForItsContainers() throws Exception {
    Puppet master = new Puppet(CLUSTER).register();
    master.beat(Puppet.row("*", 7));
    master.beatUntil(master.granted, 7);
    for (Container each : master.granted) {
      master.start(each, "sleep 600");
    }
    String own = CLUSTER.api.tasks("last").get(0).get("node").asText();
    String other = "/nodes/" + (own.equals("node1") ? "node2" : "node1");

    CLUSTER.api.send("POST", other + "/drain?deadline=1s", "");
    try {
      Eventually.holds(
          () ->
              assertThat(master.beat().getUpdatedNodes())
                  .anyMatch(node -> node.getNodeState() == NodeState.DECOMMISSIONING));
      master.beatUntil(master.ended, 4);
    } finally {
      CLUSTER.api.send("POST", other + "/resume", "");
    }

    assertThat(master.ended)
        .extracting(ContainerStatus::getExitStatus)
        .containsOnly(ContainerExitStatus.ABORTED);
  }

  @Test
  void aFailingMasterIsRetried() throws Exception {
    ApplicationId app = CLUSTER.submit("exit 7");

    Eventually.holds(
        () ->
            assertThat(CLUSTER.report(app).getYarnApplicationState())
                .isEqualTo(YarnApplicationState.FAILED));

    assertThat(CLUSTER.report(app).getCurrentApplicationAttemptId().getAttemptId()).isEqualTo(2);
    assertThat(CLUSTER.api.get("/apps/last").get("exitCode").asInt()).isEqualTo(7);
  }

  @Test
  void aContainersTokenWorksOnlyUnchangedAndForItsOwnApp() throws Exception {
    Puppet owner = new Puppet(CLUSTER).register();
    Puppet other = new Puppet(CLUSTER).register();
    owner.beat(Puppet.row("*", 1));
    owner.beatUntil(owner.granted, 1);
    other.beat(Puppet.row("*", 1));
    other.beatUntil(other.granted, 1);
    Container own = other.granted.get(0);
    var token = own.getContainerToken();

    own.setContainerToken(owner.granted.get(0).getContainerToken());
    assertThat(other.start(own, "true").getFailedRequests().values())
        .singleElement()
        .extracting(SerializedException::getMessage)
        .asString()
        .contains("is not this app's");

    token.setPassword(ByteBuffer.allocate(32));
    own.setContainerToken(token);
    assertThatThrownBy(() -> other.start(own, "true")).hasMessageContaining("did not issue");
  }

  @Test
  void aClientIsWhoItsTokenSaysUntilThatIsRevoked() throws Exception {
    ApplicationId app = CLUSTER.submit("sleep 600");
    KillApplicationRequest kill = KillApplicationRequest.newInstance(app);
    CLUSTER
        .weft
        .exec(
            "env",
            "WEFT_URL=" + CLUSTER.api.url(),
            "WEFT_TOKEN=" + CLUSTER.api.as("bob").token(),
            Weft.DISTRIBUTION + "/bin/weft",
            "yarn",
            "env",
            "bob")
        .exitsWith(0);
    ApplicationClientProtocol bob =
        CLUSTER.clientWith(CLUSTER.credentialsIn(CLUSTER.weft.path("bob/private/credentials")));

    assertThatThrownBy(() -> CLUSTER.clientWith(new Credentials()).forceKillApplication(kill))
        .hasMessageContaining("TOKEN");
    assertThatThrownBy(() -> bob.forceKillApplication(kill)).hasMessageContaining("belongs to");
    assertThat(bob.getNewApplication(GetNewApplicationRequest.newInstance()).getApplicationId())
        .isGreaterThan(app);

    CLUSTER.weft.run("token", "revoke", "--user", "bob");

    assertThatThrownBy(() -> bob.getNewApplication(GetNewApplicationRequest.newInstance()))
        .hasMessageContaining("revoked");
  }

  @Test
  void theMastersPortAndTheNodesPortsRefuseACallerWithoutAToken() throws Exception {
    Puppet master = new Puppet(CLUSTER).register();
    master.beat(Puppet.row("*", 1));
    master.beatUntil(master.granted, 1);
    Container container = master.granted.get(0);
    String job = master.app.toString().replace("application", "job");
    byte[] secret = {1, 2, 3};
    ContainerLaunchContext launch = SharedCluster.launch("sleep 600");
    launch.setServiceData(
        Map.of(
            "mapreduce_shuffle",
            ShuffleHandler.serializeServiceData(
                new Token<>(
                    job.getBytes(UTF_8), secret, new Text("mapreduce.job"), new Text(job)))));
    int shuffle =
        ShuffleHandler.deserializeMetaData(
            master.start(container, launch).getAllServicesMetaData().get("mapreduce_shuffle"));
    URL url = new URL("http://127.0.0.1:" + shuffle + "/mapOutput?job=" + job + "&reduce=0&map=m");

    // Past the check, the shuffle finds no such map.
    Eventually.holds(() -> assertThat(statusOf(url, secret)).isEqualTo(500));
    assertThat(statusOf(url, new byte[] {4})).isEqualTo(401);
    assertThat(((HttpURLConnection) url.openConnection()).getResponseCode()).isEqualTo(401);
    String masters = CLUSTER.conf.get(YarnConfiguration.RM_SCHEDULER_ADDRESS);
    assertThatThrownBy(
            () ->
                CLUSTER
                    .connect(ApplicationMasterProtocol.class, masters, new Credentials())
                    .allocate(AllocateRequest.newInstance(0, 0, List.of(), List.of(), null)))
        .hasMessageContaining("TOKEN");
    String node = container.getNodeId().toString();
    assertThatThrownBy(
            () ->
                CLUSTER
                    .connect(ContainerManagementProtocol.class, node, new Credentials())
                    .stopContainers(StopContainersRequest.newInstance(List.of(container.getId()))))
        .hasMessageContaining("TOKEN");
  }

  private static int statusOf(URL shuffle, byte[] secret) throws IOException {
    HttpURLConnection request = (HttpURLConnection) shuffle.openConnection();
    request.setRequestProperty("name", "mapreduce");
    request.setRequestProperty("version", "1.0.0");
    request.setRequestProperty(
        SecureShuffleUtils.HTTP_HEADER_URL_HASH,
        SecureShuffleUtils.hashFromString(
            SecureShuffleUtils.buildMsgFrom(shuffle),
            JobTokenSecretManager.createSecretKey(secret)));
    return request.getResponseCode();
  }

  @Test
  void whatIsNotSupportedFailsWithItsName() throws Exception {
    ApplicationSubmissionContext unmanaged = CLUSTER.submission("true");
    unmanaged.setUnmanagedAM(true);
    ResourceRequest strict = Puppet.row("*", 1);
    strict.setRelaxLocality(false);

    assertThatThrownBy(
            () -> CLUSTER.client.getNewReservation(GetNewReservationRequest.newInstance()))
        .hasMessageContaining("Weft does not support getNewReservation");
    assertThatThrownBy(
            () -> CLUSTER.client.submitApplication(SubmitApplicationRequest.newInstance(unmanaged)))
        .hasMessageContaining("unmanaged");
    assertThatThrownBy(() -> new Puppet(CLUSTER).register().beat(strict))
        .hasMessageContaining("relaxLocality");
  }

  @Test
  void hadoopsOwnCommandsWork() throws Exception {
    String app = new Puppet(CLUSTER).register().app.toString();

    assertThat(yarn("ApplicationCLI", "application", "-list"))
        .containsPattern(app + "\\s+probe\\s+YARN\\s.*RUNNING");
    assertThat(yarn("ApplicationCLI", "application", "-status", app))
        .contains("AM Host : puppet", "RPC Port : 7");
    assertThat(
            yarn(
                "ApplicationCLI",
                "container",
                "-list",
                app.replace("application", "appattempt") + "_000001"))
        .contains("Total number of containers :1");
    yarn("ApplicationCLI", "application", "-appId", app, "-updatePriority", "3");
    assertThat(CLUSTER.api.get("/apps/last").get("priority").asInt()).isEqualTo(3);
    assertThat(yarn("NodeCLI", "-list")).contains("Total Nodes:2");
    assertThat(yarn("QueueCLI", "-status", CLUSTER.api.get("/apps/last").get("queue").asText()))
        .contains("State : RUNNING");
    assertThat(yarn("ApplicationCLI", "application", "-kill", app))
        .contains("Killing application " + app);
    CLUSTER.api.awaitEnd("last", "KILLED");
  }

  private static String yarn(String program, String... arguments) {
    Stream<String> java =
        Stream.of(
            System.getProperty("java.home") + "/bin/java",
            "-XX:TieredStopAtLevel=1",
            "-cp",
            "home/hadoop:" + Site.ADD_ON + "/*",
            "org.apache.hadoop.yarn.client.cli." + program);
    return CLUSTER
        .weft
        .exec(Stream.concat(java, Stream.of(arguments)).toArray(String[]::new))
        .exitsWith(0)
        .out();
  }
}
