package io.weft.it.yarn;

import static org.assertj.core.api.Assertions.assertThat;

import io.weft.it.support.Eventually;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.security.Credentials;
import org.apache.hadoop.yarn.api.ApplicationMasterProtocol;
import org.apache.hadoop.yarn.api.ContainerManagementProtocol;
import org.apache.hadoop.yarn.api.protocolrecords.AllocateRequest;
import org.apache.hadoop.yarn.api.protocolrecords.AllocateResponse;
import org.apache.hadoop.yarn.api.protocolrecords.RegisterApplicationMasterRequest;
import org.apache.hadoop.yarn.api.protocolrecords.StartContainerRequest;
import org.apache.hadoop.yarn.api.protocolrecords.StartContainersRequest;
import org.apache.hadoop.yarn.api.protocolrecords.StartContainersResponse;
import org.apache.hadoop.yarn.api.records.ApplicationId;
import org.apache.hadoop.yarn.api.records.Container;
import org.apache.hadoop.yarn.api.records.ContainerLaunchContext;
import org.apache.hadoop.yarn.api.records.ContainerStatus;
import org.apache.hadoop.yarn.api.records.NMToken;
import org.apache.hadoop.yarn.api.records.Priority;
import org.apache.hadoop.yarn.api.records.ResourceRequest;
import org.apache.hadoop.yarn.conf.YarnConfiguration;
import org.apache.hadoop.yarn.exceptions.YarnException;
import org.apache.hadoop.yarn.util.ConverterUtils;

/** A YARN master that a test plays, with the tokens of a container that only waits. */
final class Puppet {
  final List<Container> granted = new ArrayList<>();
  final List<ContainerStatus> ended = new ArrayList<>();
  final ApplicationId app;
  final ApplicationMasterProtocol manager;
  private final Credentials nodeTokens = new Credentials();
  private final SharedCluster cluster;
  int responseId;

  Puppet(SharedCluster cluster) throws IOException, YarnException {
    this.cluster = cluster;
    Path tokens = cluster.weft.path(UUID.randomUUID().toString());
    app = cluster.submit("ln -s $HADOOP_TOKEN_FILE_LOCATION " + tokens + "; exec sleep 600");
    Eventually.holds(() -> assertThat(tokens).exists());
    String address = cluster.conf.get(YarnConfiguration.RM_SCHEDULER_ADDRESS);
    Credentials credentials = cluster.credentialsIn(tokens);
    credentials.getAllTokens().forEach(token -> token.setService(new Text(address)));
    manager = cluster.connect(ApplicationMasterProtocol.class, address, credentials);
  }

  Puppet register() throws IOException, YarnException {
    manager.registerApplicationMaster(
        RegisterApplicationMasterRequest.newInstance("puppet", 7, ""));
    return this;
  }

  static ResourceRequest row(String place, int count) {
    return ResourceRequest.newBuilder()
        .priority(Priority.newInstance(20))
        .allocationRequestId(5)
        .resourceName(place)
        .capability(SharedCluster.SMALL)
        .numContainers(count)
        .build();
  }

  AllocateResponse beat(ResourceRequest... rows) throws IOException, YarnException {
    AllocateResponse answer =
        manager.allocate(
            AllocateRequest.newInstance(responseId, 0.5f, List.of(rows), List.of(), null));
    responseId = answer.getResponseId();
    granted.addAll(answer.getAllocatedContainers());
    ended.addAll(answer.getCompletedContainersStatuses());
    for (NMToken each : answer.getNMTokens()) {
      Text node = new Text(each.getNodeId().toString());
      nodeTokens.addToken(node, ConverterUtils.convertFromYarn(each.getToken(), node));
    }
    return answer;
  }

  void beatUntil(List<?> list, int size) {
    Eventually.holds(
        () -> {
          if (list.size() < size) {
            beat();
          }
          assertThat(list).hasSize(size);
        });
  }

  ContainerManagementProtocol nodeOf(Container container) {
    return cluster.connect(
        ContainerManagementProtocol.class, container.getNodeId().toString(), nodeTokens);
  }

  StartContainersResponse start(Container container, String command)
      throws IOException, YarnException {
    return start(container, SharedCluster.launch(command));
  }

  StartContainersResponse start(Container container, ContainerLaunchContext launch)
      throws IOException, YarnException {
    return nodeOf(container)
        .startContainers(
            StartContainersRequest.newInstance(
                List.of(StartContainerRequest.newInstance(launch, container.getContainerToken()))));
  }
}
