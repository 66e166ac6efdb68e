#!/usr/bin/perl
# The part of spawner.pl that runs a task on a terminal, its console, for "weft run -t".
#
# The supervisor holds the terminal. One session may attach to it, with a request that has a terminal and no
# command. The task waits for that session before it executes, and the supervisor waits for it before it ends.
# So neither the first prompt nor the last output is lost.
use strict;
use warnings;
use POSIX ();

my $ATTACH_SECONDS = 60;
my $TICK_SECONDS   = 0.1;
my $EXIT_SECONDS   = 5;

my ( $master, $slave );

# A pipe with one byte, which only the first session gets.
my $ticket;

# A pipe on which that session tells the task its TERM, and so lets it begin.
my ( $go, $go_inlet );

sub open_console {
    my ($request) = @_;
    ( $master, $slave ) = open_terminal( root_of($request), 0, 0 );
    chown @{$request}{qw(uid gid)}, $slave if defined $request->{uid};
    pipe $go,     $go_inlet        or die "cannot make a pipe: $!\n";
    pipe $ticket, my $ticket_inlet or die "cannot make a pipe: $!\n";
    syswrite $ticket_inlet, '1';
    close $ticket_inlet;
    return;
}

# The task's last step. The task must lead a session.
sub run_on_console {
    my ($request) = @_;
    control_terminal($slave);
    POSIX::dup2( fileno $slave, $_ ) for 0, 1;
    block();
    return note_client_gone() if !readable( $ATTACH_SECONDS, $go );
    sysread $go, my $term, POSIX::PIPE_BUF;
    unshift @{ $request->{env} }, "TERM=$term";
    POSIX::dup2( fileno $slave, 2 );
    return exec_as_task( $request, @{ $request->{arg} } );
}

# Relays the console until the task has ended. If the client goes first, the task is stopped.
sub attach_console {
    my ( $container, $request, $session ) = @_;
    if ( !$ticket || !sysread $ticket, my $byte, 1 ) {
        return end_session( $session, error => 'the task has no terminal that waits for a client' );
    }

    # This session is the task's feeder, which the node must not kill with the task's other processes.
    open STDERR, '>>', $container->{status} or return;
    note( feeder => $$ );
    never_block($master);
    resize_terminal( $master, @{$request}{qw(rows columns)} );
    @{$session}{qw(terminal inlet outlets)} = ( $master, $master, { stdout => $master } );
    syswrite $go_inlet, $request->{term};

    take_frames($session);
    pass_output($session);
    relay( $session, $TICK_SECONDS ) while is_wanted($session);
    if ( $session->{lifeline} ) {
        note_client_gone() if running_task($container);
        stop_task( $container, 'HUP' );
    }

    # What the task has left behind could otherwise keep the output from ending.
    POSIX::tcflow( fileno $slave, POSIX::TCOOFF );
    drain($session);
    my $code = noted_exit($container);
    return end_session( $session, exit => pack 'C', $code ) if defined $code && !$session->{error};
    return end_session( $session, error => $session->{error} // 'the container has ended' );
}

# The container lasts until its console's session has passed on the last output. No other session holds it up.
sub await_console {
    my ($container) = @_;
    my ($session)   = text_of( $container->{status} ) =~ /^feeder[ ](\d+)$/mx or return;
    return waitpid $session, 0;
}

# The supervisor notes the exit just after it has told the sessions.
sub noted_exit {
    my ($container) = @_;
    my $deadline = now() + $EXIT_SECONDS;
    while ( now() < $deadline ) {
        my ($code) = text_of( $container->{status} ) =~ /^exit[ ](\d+)$/mx;
        return $code if defined $code;
        readable( $TICK_SECONDS / 10 );
    }
    return;
}

1;
