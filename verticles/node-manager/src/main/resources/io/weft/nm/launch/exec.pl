#!/usr/bin/perl
# The part of spawner.pl that runs further commands in a live container. Only a supervisor can: it has
# the container's variables, which no disk may hold, and it outlives the NodeManager.
#
# ContainerExec.java connects to the supervisor's socket, and sends one request in the spawner's form.
# With the field "arg", the request begins a user's session; see session.pl. With only "term", it attaches
# to the task's terminal; see console.pl. With neither, it runs the container's check. The reply is then a line
# with the exit code or with "timeout", and the end of the output. Closing the connection kills the command.
use strict;
use warnings;
use POSIX  ();
use Socket ();

my $CHUNK_BYTES  = 65_536;
my $TAIL_BYTES   = 4096;
my $POLL_SECONDS = 0.05;
my $KILL_SECONDS = 2;

# A pipe whose inlet only the supervisor holds, and closes when the container's process has ended.
my ( $lifeline, $lifeline_inlet );

# The next wait of a supervisor whose task has closed its outputs.
my $wait_seconds = 0.0005;

# Returns a socket that only the node's user can reach. A full disk has no room for a socket, and only a
# container with a check cannot do without one.
sub listen_for_commands {
    my ($container) = @_;
    return listen_at( $container->{exec} ) if @{ $container->{check} };
    my $listener = eval { listen_at( $container->{exec} ) };
    return $listener;
}

# The socket is bound from within its folder, since a socket's path holds only about 100 bytes.
sub listen_at {
    my ($path) = @_;
    my ( $folder, $name ) = $path =~ m{\A(.*)/([^/]+)\z}xs;
    socket my $listener, Socket::AF_UNIX, Socket::SOCK_STREAM, 0 or die "cannot make a socket: $!\n";
    chdir $folder or die "cannot enter $folder: $!\n";
    my $mask  = umask oct '077';
    my $bound = bind $listener, Socket::pack_sockaddr_un($name);
    umask $mask;
    $bound or die "cannot make $path: $!\n";
    chdir q{/} or die "cannot leave $folder: $!\n";
    listen $listener, Socket::SOMAXCONN or die "cannot listen at $path: $!\n";
    return $listener;
}

# This also ends the sessions.
sub stop_listening {
    my ($listener) = @_;
    close $_ for $listener, $lifeline_inlet // ();
    return;
}

# A task that has closed its outputs is usually exiting, and its SIGCHLD may come just before the wait.
# So the first waits are short.
sub seconds_without_outputs {
    return $wait_seconds < 1 ? $wait_seconds *= 2 : 1;
}

# Gives a waiting connection to a child. No failure here may end the supervisor.
sub accept_command {
    my ( $container, $listener ) = @_;
    return if !readable( 0, $listener );

    # Otherwise the connection and the pipes would get the numbers of the closed standard streams.
    open STDIN,  '<', '/dev/null' or return;
    open STDOUT, '>', '/dev/null' or return;
    accept my $connection, $listener or return;
    return take_assignment( $container, $connection ) if delete $container->{spare};
    if ( !$lifeline ) {
        pipe my $outlet, $lifeline_inlet or return;
        $lifeline = $outlet;
    }
    my $pid = eval { spawn( \&serve_command, $container, $listener, $connection ) };
    close $connection;
    return $pid;
}

# A spare JVM starts before its container is known. So the first request to its supervisor runs nothing,
# and brings the container's folder and further variables.
sub take_assignment {
    my ( $container, $connection ) = @_;
    my ($assignment) = read_request($connection) or return;
    $container->{dir} = $assignment->{dir};
    push @{ $container->{env} }, @{ $assignment->{env} };
    return;
}

# Returns the request, and the bytes that have come after it.
sub read_request {
    my ($connection) = @_;
    my ( $input, $request ) = (q{});
    while ( !( $request = take_request( \$input ) ) ) {
        my $count = sysread $connection, $input, $CHUNK_BYTES, length $input;
        return if !$count && !must_wait($count);
    }
    return ( $request, $input );
}

sub serve_command {
    my ( $container, $listener, $connection ) = @_;
    stop_listening($listener);

    # Standard error is the container's status file, which must tell only of the container's own process.
    open STDERR, '>', '/dev/null' or return;
    my ( $request, $rest ) = read_request($connection) or return;
    if ( !@{ $request->{arg} } && defined $request->{term} ) {
        return attach_console( $container, $request, new_session( $connection, $rest, $lifeline ) );
    }

    my @call = ( $container, $request, $connection, $rest );
    return $container->{sandbox} ? spawn_inside( $container, \&run_command, @call ) : run_command(@call);
}

# In a sandbox this process is inside too, since only there can it adopt the command's orphans.
sub run_command {
    my ( $container, $request, $connection, $rest ) = @_;

    # The watchdog kills the supervisor's process group, and this process must then still kill its command.
    POSIX::setpgid( 0, 0 );

    # This also finds the processes that have left the command's process group.
    adopt_orphans();
    return @{ $request->{arg} }
      ? run_session( $container, $request, $connection, $rest, $lifeline )
      : run_check( $container, $request, $connection );
}

sub run_check {
    my ( $container, $request, $connection ) = @_;
    pipe my $outlet, my $inlet or return;
    my $pid = spawn( \&run_inside, $container, [ undef, $inlet, $inlet ], @{ $container->{check} } );
    close $inlet;

    my %output = ( outlet => $outlet, text => q{}, secrets => $container->{secret} );
    my $result = await_command( $pid, now() + $request->{timeout}, $connection, \%output );
    kill KILL => -$pid, $result eq 'timeout' ? $pid : ();
    kill_children();
    read_output( \%output ) if $output{outlet} && readable( 0, $outlet );

    print {$connection} "$result\n", tail_of( $output{text}, $TAIL_BYTES );
    close $connection;
    return;
}

# The streams become the command's standard input, output and error. Without the first, it reads nothing.
sub run_inside {
    my ( $container, $streams, @command ) = @_;
    POSIX::dup2( fileno $streams->[$_], $_ ) for grep { $streams->[$_] } 0 .. 2;

    # The command gets a session of its own, so its "kill 0" reaches nothing else.
    POSIX::setsid();
    control_terminal( $streams->[0] ) if defined POSIX::ttyname(0);
    enter_container( $container, grep { defined } @{$streams} );
    return exec_as_task( $container, @command );
}

# Returns the command's exit code, or "timeout" if the deadline or the connection's end comes first.
sub await_command {
    my ( $pid, $deadline, $connection, $output ) = @_;
    while ( waitpid( $pid, POSIX::WNOHANG ) != $pid ) {
        return 'timeout' if now() >= $deadline;
        for my $ready ( readable( $POLL_SECONDS, $connection, $output->{outlet} // () ) ) {
            return 'timeout' if $ready == $connection;
            read_output($output);
        }
    }
    return exit_code($?);
}

# Secrets are hidden before the text is cut, and enough is kept for a secret that has come only in part.
sub read_output {
    my ($output) = @_;
    sysread $output->{outlet}, $output->{text}, $CHUNK_BYTES, length $output->{text}
      or delete $output->{outlet};
    my @secrets = sort { length $b <=> length $a } @{ $output->{secrets} };
    $output->{text} =~ s/\Q$_\E/<hidden>/gx for @secrets;
    $output->{text} = tail_of( $output->{text}, $TAIL_BYTES + length( $secrets[0] // q{} ) );
    return;
}

sub tail_of {
    my ( $text, $bytes ) = @_;
    return length $text > $bytes ? substr $text, -$bytes : $text;
}

# A killed child leaves its own children to this process, so this goes on until none is left.
sub kill_children {
    my $deadline = now() + $KILL_SECONDS;
    while ( ( my $ended = waitpid -1, POSIX::WNOHANG ) >= 0 ) {
        next if $ended;
        last if now() >= $deadline;
        opendir my $processes, '/proc' or last;
        kill KILL => grep { /\A\d+\z/x && text_of("/proc/$_/status") =~ /^PPid:\s+$$\n/mx } readdir $processes;
        readable($POLL_SECONDS);
    }
    return;
}

1;
