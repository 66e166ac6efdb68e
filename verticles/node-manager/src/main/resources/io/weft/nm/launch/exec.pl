#!/usr/bin/perl
# The part of spawner.pl that runs further commands in a live container. Only a supervisor can: it has
# the container's variables, which no disk may hold, and it outlives the NodeManager.
#
# ContainerExec.java connects to the supervisor's socket, and sends one request in the spawner's form.
# A request without the field "arg" runs the container's check. The reply is a line with the exit code
# or with "timeout", and then the end of the output. Closing the connection kills the command.
use strict;
use warnings;
use POSIX  ();
use Socket ();

my $CHUNK_BYTES  = 65_536;
my $TAIL_BYTES   = 4096;
my $POLL_SECONDS = 0.05;
my $KILL_SECONDS = 2;

# Linux's number of prctl on each kind of machine, and its option PR_SET_CHILD_SUBREAPER.
my %PRCTL     = ( x86_64 => 157, aarch64 => 167, riscv64 => 167, ppc64le => 171, s390x => 172 );
my $SUBREAPER = 36;

# Returns a socket that only the node's user can reach. It is bound from within its folder, since a
# socket's path holds only about 100 bytes.
sub listen_for_commands {
    my ($path) = @_;
    my ( $folder, $name ) = $path =~ m{\A(.*)/([^/]+)\z}xs;
    socket my $listener, Socket::AF_UNIX, Socket::SOCK_STREAM, 0 or die "cannot make a socket: $!\n";
    chdir $folder or die "cannot enter $folder: $!\n";
    my $mask = umask oct '077';
    bind $listener, Socket::pack_sockaddr_un($name) or die "cannot make $path: $!\n";
    umask $mask;
    chdir q{/} or die "cannot leave $folder: $!\n";
    listen $listener, Socket::SOMAXCONN or die "cannot listen at $path: $!\n";
    return $listener;
}

# Gives a waiting connection to a child. No failure here may end the supervisor.
sub accept_command {
    my ( $container, $listener ) = @_;
    return if !readable( 0, $listener );

    # Otherwise the connection and the pipes would get the numbers of the closed standard streams.
    open STDIN,  '<', '/dev/null' or return;
    open STDOUT, '>', '/dev/null' or return;
    accept my $connection, $listener or return;
    my $pid = eval { spawn( \&serve_command, $container, $listener, $connection ) };
    close $connection;
    return $pid;
}

sub serve_command {
    my ( $container, $listener, $connection ) = @_;
    close $listener;

    # Standard error is the container's status file, which must tell only of the container's own process.
    open STDERR, '>', '/dev/null' or return;
    my ( $input, $request ) = (q{});
    while ( !( $request = take_request( \$input ) ) ) {
        sysread $connection, $input, $CHUNK_BYTES, length $input or return;
    }
    adopt_orphans();
    pipe my $outlet, my $inlet or return;
    my @command = @{ $request->{arg} } ? @{ $request->{arg} } : @{ $container->{check} };
    my $pid     = spawn( \&run_inside, $container, $inlet, @command );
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

sub run_inside {
    my ( $container, $inlet, @command ) = @_;
    POSIX::dup2( fileno $inlet, $_ ) for 1, 2;

    # The command gets a session of its own, so its "kill 0" reaches nothing else.
    POSIX::setsid();
    enter_container( $container, $inlet );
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

# Makes this process the parent of the command's orphans, so that it also finds those that have left the
# command's process group. Other systems than Linux have only that group.
sub adopt_orphans {
    my ( $system, $machine ) = ( POSIX::uname() )[ 0, -1 ];
    syscall $PRCTL{$machine}, $SUBREAPER, 1, 0, 0, 0 if $system eq 'Linux' && $PRCTL{$machine};
    return;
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
