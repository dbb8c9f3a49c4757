"""Verilog as people write it, for the UART example."""

UART = """
module uart_tx(input clk, input rst, input [7:0] data, input valid, output ready, output reg tx);
  localparam IDLE = 2, START = 0, BITS = 3, STOP = 1, BIT = 104;
  reg [1:0] state;
  reg [23:0] count;
  reg [7:0] shift;
  reg [2:0] sent;
  assign ready = state == IDLE;
  always @* case (state)
    START: tx = 0;
    BITS: tx = shift[0];
    default: tx = 1;
  endcase
  always @(posedge clk) begin
    count <= count == 0 ? BIT - 1 : count - 1;
    case (state)
      IDLE: if (valid) begin state <= START; shift <= data; sent <= 0; count <= BIT - 1; end
      START: if (count == 0) state <= BITS;
      BITS: if (count == 0) begin
        if (sent == 7) state <= STOP;
        else begin shift <= shift >> 1; sent <= sent + 1; end
      end
      STOP: if (count == 0) state <= IDLE;
    endcase
    if (rst) state <= IDLE;
  end
endmodule
"""

# One shift register holds the whole frame, so no flip-flop matches one of the machine's.
FRAME_UART = """
module uart_tx(input clk, input rst, input [7:0] data, input valid, output ready, output tx);
  localparam BIT = 104;
  reg [9:0] frame = 0;
  reg [6:0] count = 0;
  assign ready = frame == 0;
  assign tx = ready | frame[0];
  always @(posedge clk)
    if (rst) frame <= 0;
    else if (ready) begin
      count <= 0;
      if (valid) frame <= {1'b1, data, 1'b0};
    end else if (count == BIT - 1) begin
      count <= 0;
      frame <= frame >> 1;
    end else count <= count + 1;
endmodule
"""
